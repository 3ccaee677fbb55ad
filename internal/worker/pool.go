package worker

import (
	"context"
	"errors"
	"time"
)

// Limits bound one task.
type Limits struct {
	Time time.Duration
	// Memory is in bytes.
	Memory int
	// AllowsIO lets the task open files and connections, and start programs. Only Linux enforces the opposite.
	AllowsIO bool
}

// The errors of a task that was killed at a limit.
var (
	ErrTime   = errors.New("takes too long")
	ErrMemory = errors.New("takes too much memory")
)

// Pool starts workers as they are needed. It is safe for concurrent use.
type Pool struct {
	// running has a token for each task under way.
	running chan struct{}
	idle    chan *process
}

// NewPool returns a pool that runs at most size tasks at once.
func NewPool(size int) *Pool {
	return &Pool{running: make(chan struct{}, size), idle: make(chan *process, size)}
}

// Size returns how many tasks can run at once.
func (p *Pool) Size() int { return cap(p.running) }

// Run starts a task once a worker is free, and calls talk for the parent's side of the exchange.
// It returns ErrTime, ErrMemory, the cause of ctx, or another error if the worker failed.
func (p *Pool) Run(ctx context.Context, task string, limits Limits, talk func(context.Context, *Conn) error) error {
	select {
	case p.running <- struct{}{}:
		defer func() { <-p.running }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	w, err := p.take(limits)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, ErrTime)
	defer cancel()
	spare := context.AfterFunc(ctx, w.kill)
	if err = Send(w.conn, order{task, limits}); err == nil {
		err = talk(ctx, w.conn)
	}
	switch {
	case !spare():
		_ = w.stop(nil) // It was killed, and ctx says why.
		return context.Cause(ctx)
	case err != nil:
		return w.stop(err)
	}
	p.idle <- w
	return nil
}

func (p *Pool) take(limits Limits) (*process, error) {
	for {
		select {
		case w := <-p.idle:
			// One that has had more room may still hold it.
			if w.memory <= limits.Memory && !w.hasEnded() {
				w.memory = limits.Memory
				return w, nil
			}
			_ = w.stop(nil) // It had no task that could have failed.
		default:
			return start(limits.Memory)
		}
	}
}

// Close ends the idle workers, and so frees their memory. The pool can still be used.
func (p *Pool) Close() {
	for {
		select {
		case w := <-p.idle:
			_ = w.stop(nil) // It had no task that could have failed.
		default:
			return
		}
	}
}
