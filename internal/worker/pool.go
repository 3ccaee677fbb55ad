// Package worker runs code that cannot be trusted to end in processes that can be killed.
//
// kustomize, Helm and Go's templates cannot be cancelled, keep global state,
// and use any amount of time and memory on a small input. So they run in copies
// of this program. A worker does one task at a time, is reused, and ends when
// its standard input closes, so it cannot outlive its parent.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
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

// process is a worker, as its parent sees it.
type process struct {
	command *exec.Cmd
	conn    *Conn
	answers *os.File
	// memory is the limit of its last task.
	memory int
	// messages is the end of what it has printed. It may be read once ended is closed.
	messages tail
	ended    chan struct{}
}

func start(memory int) (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	// The pipe of StdoutPipe would be closed by Wait, perhaps before all is read.
	answers, theirs, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	defer theirs.Close()
	w := &process{command: exec.Command(program, argument), answers: answers, memory: memory, ended: make(chan struct{})} //nolint:noctx // It outlives each task's context.
	// A program that the worker has started, such as Git, may keep its standard error open.
	w.command.Stdout, w.command.Stderr, w.command.WaitDelay = theirs, &w.messages, time.Second
	orders, err := w.command.StdinPipe()
	if err == nil {
		err = w.command.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start a worker: %w", err), answers.Close())
	}
	w.conn = newConn(answers, orders)
	go func() {
		_ = w.command.Wait() // stop reads the outcome.
		close(w.ended)
	}()
	return w, nil
}

func (w *process) kill() { _ = w.command.Process.Kill() } // It fails only if the process has ended.

func (w *process) hasEnded() bool {
	select {
	case <-w.ended:
		return true
	default:
		return false
	}
}

// outOfMemory matches the last words of Go's runtime when the system refuses it memory.
var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|stack overflow|pthread_create failed`)

// stop ends the worker, and returns why an exchange with it failed with err.
func (w *process) stop(err error) error {
	w.kill()
	<-w.ended
	w.answers.Close()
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
