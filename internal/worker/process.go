package worker

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"time"
)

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
