package network

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// Retry calls try until it returns no temporary error. What it returns is not temporary, so nested calls do not multiply.
func (o Options) Retry(ctx context.Context, try func() error) error {
	o = o.WithDefaults()
	pause := o.Pause
	for attempt := 1; ; attempt++ {
		err := try()
		failure, ok := errors.AsType[*Error](err)
		if !ok || !failure.Temporary {
			return err
		}
		final := *failure
		final.Temporary = false
		switch {
		case failure.retryAfter > o.LongestWait:
			final.Reason += fmt.Sprintf("; the server asks for a wait of %s, so try again after that", failure.retryAfter.Round(time.Second))
			return &final
		case attempt >= o.Attempts:
			final.Reason += fmt.Sprintf(" (try %d of %d)", attempt, o.Attempts)
			return &final
		}
		// The random part keeps clients that failed together from coming back together.
		if err := Sleep(ctx, max(failure.retryAfter, pause+rand.N(pause/4+1))); err != nil {
			return err
		}
		pause = min(2*pause, o.LongestWait)
	}
}

// Temporary wraps err so that Retry tries again, after wait at the earliest.
func Temporary(err error, wait time.Duration) error {
	return &Error{Reason: err.Error(), Temporary: true, retryAfter: wait, cause: err}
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

// retryAfter reads the header of that name, which holds seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}
