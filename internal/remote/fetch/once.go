package fetch

import (
	"context"
	"sync"
)

// once remembers a result for each key, and lets those who ask meanwhile wait for it.
type once[T any] struct{ calls sync.Map }

type call[T any] struct {
	done  chan struct{}
	value T
	err   error
	// abandoned means that the caller's context ended, which says nothing about the others.
	abandoned bool
}

func (o *once[T]) do(ctx context.Context, key string, compute func() (T, error)) (T, error) {
	for {
		stored, running := o.calls.LoadOrStore(key, &call[T]{done: make(chan struct{})})
		c := stored.(*call[T])
		if !running {
			c.value, c.err = compute()
			c.abandoned = c.err != nil && ctx.Err() != nil
			if c.abandoned {
				o.calls.Delete(key)
			}
			close(c.done)
			return c.value, c.err
		}
		select {
		case <-c.done:
			if !c.abandoned {
				return c.value, c.err
			}
		case <-ctx.Done():
			return *new(T), ctx.Err()
		}
	}
}
