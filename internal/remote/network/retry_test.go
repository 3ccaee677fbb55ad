package network_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// The clock is that of synctest, so nothing really waits.
func TestWaitsOfAnUnattendedJob(t *testing.T) {
	const second = time.Second
	for name, c := range map[string]struct {
		temporary         bool
		atLeast, deadline time.Duration
		want              []time.Duration
	}{
		"double":                {true, 0, time.Hour, []time.Duration{second, 2 * second, 4 * second, 8 * second}},
		"obey the server":       {true, 3 * second, time.Hour, []time.Duration{3 * second, 3 * second, 4 * second, 8 * second}},
		"not for a refusal":     {false, 0, time.Hour, nil},
		"not for an hour":       {true, time.Hour, 9 * time.Hour, nil},
		"not past cancellation": {true, time.Minute, second, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
				defer cancel()
				var times []time.Time
				err := network.Unattended.Retry(ctx, func() error {
					times = append(times, time.Now())
					if c.temporary {
						return network.Temporary(errors.New("failure"), c.atLeast)
					}
					return errors.New("failure")
				})
				if err == nil || len(times) != len(c.want)+1 {
					t.Fatalf("%d tries, and the error %v", len(times), err)
				}
				for i, want := range c.want {
					if got := times[i+1].Sub(times[i]); got < want || got > want*3/2 {
						t.Errorf("wait %d took %s, want %s", i, got, want)
					}
				}
			})
		})
	}
}
