package cli

import (
	"context"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
)

// trap lets a signal end a call's context in place of the process. It is set only for jobs that
// fetch, since Git would outlive the process. Others may wait for standard input, which no context ends.
type trap struct {
	cancel  context.CancelFunc
	release []context.CancelFunc
}

func (t *trap) setFor(jobs []config.Settings) {
	if slices.ContainsFunc(jobs, func(s config.Settings) bool { return s.Fetch && s.Builds() }) {
		signalled, stop := withSignals(context.Background())
		context.AfterFunc(signalled, t.cancel)
		t.release = append(t.release, stop)
	}
}

func (t *trap) close() {
	t.cancel()
	for _, stop := range t.release {
		stop()
	}
}
