package memo_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/flux-transform/flux-transform/internal/memo"
)

func TestWhatIsRemembered(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	failure := errors.New("failure")
	for name, c := range map[string]struct {
		ctx   context.Context
		err   error
		calls int
	}{
		"a value":                        {t.Context(), nil, 1},
		"a failure":                      {t.Context(), failure, 1},
		"a value after a cancellation":   {ended, nil, 1},
		"a failure after a cancellation": {ended, failure, 8},
	} {
		var values memo.Map[string, int]
		var group sync.WaitGroup
		calls := 0
		for range 8 {
			group.Go(func() {
				got, err := values.Try(c.ctx, "key", func() (int, error) {
					calls++
					return 7, c.err
				})
				if got != 7 || !errors.Is(err, c.err) {
					t.Errorf("%s: got %d, %v", name, got, err)
				}
			})
		}
		group.Wait()
		if calls != c.calls {
			t.Errorf("%s: made %d times, want %d", name, calls, c.calls)
		}
	}
}
