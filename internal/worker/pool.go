// Package worker runs code that cannot be trusted to end in processes that can be killed.
//
// kustomize, Helm and Go's templates cannot be cancelled, keep global state,
// and use any amount of time and memory on a small input. So they run in copies
// of this program. A worker does one task at a time, is reused, and ends when
// its standard input closes, so it cannot outlive its parent.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sync/atomic"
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
	// turns has a token for each further task that may run now.
	turns chan struct{}
	idle  chan *process
	// waited is how long tasks have waited for their turns, all together. It decides how many tokens there are.
	waited atomic.Int64
}

// patience is how much waiting earns one more worker. Starting one costs as much as twenty small builds.
const patience = time.Second

// NewPool returns a pool that runs at most size tasks at once.
func NewPool(size int) *Pool {
	p := newPool(size)
	p.addWait(time.Duration(size) * patience)
	return p
}

// NewGrowingPool returns a pool for a program that soon ends. It runs one task at a time at first, and
// more while tasks wait, up to one for each core.
func NewGrowingPool() *Pool { return newPool(runtime.GOMAXPROCS(0)) }

func newPool(size int) *Pool {
	p := &Pool{turns: make(chan struct{}, size), idle: make(chan *process, size)}
	p.turns <- struct{}{}
	return p
}

// Size returns how many tasks can run at once, at most.
func (p *Pool) Size() int { return cap(p.turns) }

// addWait counts a wait, and adds the tokens that it earns.
func (p *Pool) addWait(wait time.Duration) {
	tokens := func(waited time.Duration) int { return min(p.Size(), 1+int(waited/patience)) }
	total := time.Duration(p.waited.Add(int64(wait)))
	for range tokens(total) - tokens(total-wait) {
		p.turns <- struct{}{}
	}
}

// awaitTurn takes a token, or returns the cause of ctx.
func (p *Pool) awaitTurn(ctx context.Context) error {
	for hasTurn := false; !hasTurn; {
		start := time.Now()
		select {
		case <-p.turns:
			hasTurn = true
		case <-time.After(patience / 10):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		p.addWait(time.Since(start))
	}
	return nil
}

// Run starts a task once a worker is free, and calls talk for the parent's side of the exchange.
// It returns ErrTime, ErrMemory, the cause of ctx, or another error if the worker failed.
func (p *Pool) Run(ctx context.Context, task string, limits Limits, talk func(context.Context, *Conn) error) error {
	if err := p.awaitTurn(ctx); err != nil {
		return err
	}
	defer func() { p.turns <- struct{}{} }()
	w, err := p.take(order{task, limits})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, ErrTime)
	defer cancel()
	spare := context.AfterFunc(ctx, w.kill)
	err = talk(ctx, w.conn)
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

// take returns a worker that has been sent an order.
func (p *Pool) take(next order) (*process, error) {
	for {
		select {
		case w := <-p.idle:
			// One that has had more room may still hold it. Sending fails if it has ended while it was idle.
			if w.memory <= next.Limits.Memory && Send(w.conn, next) == nil {
				w.memory = next.Limits.Memory
				return w, nil
			}
			_ = w.stop(nil) // It had no task that could have failed.
		default:
			return start(next)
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

// process is a worker, as its parent sees it.
type process struct {
	command *exec.Cmd
	conn    *Conn
	// memory is the limit of its last task.
	memory int
	// messages is the end of what it has printed. It may be read once the worker has been stopped.
	messages tail
}

func start(first order) (*process, error) {
	program, findErr := os.Executable()
	w := &process{command: exec.Command(program, argument), memory: first.Limits.Memory} //nolint:noctx // It outlives each task's context.
	// A program that the worker has started, such as Git, may keep its standard error open.
	w.command.Stderr, w.command.WaitDelay = &w.messages, time.Second
	orders, inErr := w.command.StdinPipe()
	answers, outErr := w.command.StdoutPipe()
	err := cmp.Or(findErr, inErr, outErr)
	if err == nil {
		err = w.command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	w.conn = newConn(answers, orders)
	if err := Send(w.conn, first); err != nil {
		return nil, w.stop(err)
	}
	return w, nil
}

func (w *process) kill() { _ = w.command.Process.Kill() } // It fails only if the process has ended.

// outOfMemory matches the last words of Go's runtime when the system refuses it memory.
var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|stack overflow|pthread_create failed`)

// stop ends the worker, and returns why an exchange with it failed with err.
func (w *process) stop(err error) error {
	w.kill()
	_ = w.command.Wait() // ProcessState has the outcome.
	if w.command.ProcessState.ExitCode() == exitMemory || outOfMemory.Match(w.messages) {
		return ErrMemory
	}
	// What it printed is left out, since that may quote a secret.
	return fmt.Errorf("its process ended early (%s): %w", w.command.ProcessState, err)
}

// tail is a writer that keeps the end of its input.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 256 << 10 // The stack traces of a crash follow its cause.
	if *t = append(*t, data...); len(*t) > 2*kept {
		*t = append(tail(nil), (*t)[len(*t)-kept:]...)
	}
	return len(data), nil
}
