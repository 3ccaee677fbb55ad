// Package retry repeats a request that a server has failed to serve for the moment.
package retry

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	maxTries  = 5
	firstWait = time.Second
	// maxWait keeps a job from idling, at the user's cost, until an hourly limit ends.
	maxWait = 5 * time.Minute
)

// Judge reports whether an error may pass, and how long the server has asked to be left alone.
type Judge func(error) (mayPass bool, atLeast time.Duration)

// Do calls try until it succeeds or fails for good, and doubles the wait each time.
// try must be safe to repeat, since a request may have been served and only its answer lost.
func Do(ctx context.Context, judge Judge, try func() error) error {
	for tries, wait := 1, firstWait; ; tries, wait = tries+1, 2*wait {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err
		}
		switch mayPass, atLeast := judge(err); {
		case !mayPass:
			return err
		case tries == maxTries:
			return fmt.Errorf("gave up after %d tries: %w", tries, err)
		case atLeast > maxWait:
			return fmt.Errorf("the server asks for a wait of %s, so run the job again after that: %w", atLeast.Round(time.Second), err)
		default:
			// The random part keeps jobs that failed together from coming back together.
			err = Sleep(ctx, max(wait, atLeast)+rand.N(wait/2))
		}
		if err != nil {
			return err
		}
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
