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

// longestWait bounds a Retry-After. A server that asks for more has a quota, and waiting would look like a hang.
const longestWait = 2 * time.Minute

// Retry calls try until it gives no temporary error. What it returns is not temporary, so nested calls do not multiply.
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
		case failure.retryAfter > longestWait:
			final.Reason += fmt.Sprintf(", and asks to wait %s", failure.retryAfter.Round(time.Second))
			return &final
		case attempt >= o.Attempts:
			final.Reason += fmt.Sprintf(" (try %d of %d)", attempt, o.Attempts)
			return &final
		}
		select {
		case <-time.After(max(failure.retryAfter, pause+rand.N(pause/4+1))):
			pause = min(2*pause, longestWait)
		case <-ctx.Done():
			return ctx.Err()
		}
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
