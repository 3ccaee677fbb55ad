package fault

import (
	"errors"
	"time"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

// WorkerLimits returns the limits of one build as a worker takes them.
func WorkerLimits(limits transform.Limits) worker.Limits {
	limits = limits.WithDefaults()
	const century = 100 * 365 * 24 * time.Hour // Far more would overflow.
	return worker.Limits{Time: min(time.Duration(limits.BuildSeconds), century/time.Second) * time.Second, Memory: limits.BuildMemory}
}

// Killed adds an error if err says that a worker was killed at a limit, and reports whether it does.
// subject names the work, as in "the build of apps".
func (l *List) Killed(place transform.Place, subject string, err error, limits transform.Limits) bool {
	limits = limits.WithDefaults()
	switch {
	case errors.Is(err, worker.ErrTime):
		l.PastLimit(place, subject+" "+worker.ErrTime.Error(), "buildSeconds", limits.BuildSeconds)
	case errors.Is(err, worker.ErrMemory):
		l.PastLimit(place, subject+" "+worker.ErrMemory.Error(), "buildMemory", limits.BuildMemory)
	default:
		return false
	}
	return true
}

// PastLimit adds an error for something that has passed the limit of a name.
func (l *List) PastLimit(place transform.Place, what, name string, limit int) {
	message, fix, term := rules.PastLimit(what, name, limit)
	l.Error(place, rules.Limit, message, fix, term)
}
