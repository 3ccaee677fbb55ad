package registry

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// each calls do for every item, so many at once, and returns the first error. A failure stops no other call, since
// what those bring need not be copied again.
func each[T any](items []T, parallel int, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// slots bounds how many do something at once.
type slots chan struct{}

func (s slots) with(ctx context.Context, do func() error) error {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// locks has one lock for each name.
type locks struct{ byName sync.Map }

func (l *locks) with(ctx context.Context, name string, do func() error) error {
	lock, _ := l.byName.LoadOrStore(name, make(slots, 1))
	return lock.(slots).with(ctx, do)
}
