package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

// Task is something that a worker can do.
type Task struct {
	// Name is unique among the tasks of a program.
	Name string
	// Do is the worker's side of the exchange. An error ends the worker.
	Do func(*Conn) error
}

// Function is a task that takes one message and answers with one.
type Function[In, Out any] struct{ Task }

type answer[Out any] struct {
	Value Out
	Error string
}

// NewFunction wraps a function. Of its error, only the text reaches the caller.
func NewFunction[In, Out any](name string, function func(In) (Out, error)) Function[In, Out] {
	return Function[In, Out]{Task{Name: name, Do: func(c *Conn) error {
		in, err := Receive[In](c)
		if err != nil {
			return err
		}
		var a answer[Out]
		if a.Value, err = Recovering(func() (Out, error) { return function(in) }); err != nil {
			a.Error = err.Error()
		}
		return Send(c, a)
	}}}
}

// Call runs the function in a worker. Its errors are the function's own and those of Pool.Run.
func (f Function[In, Out]) Call(ctx context.Context, pool *Pool, limits Limits, in In) (Out, error) {
	var a answer[Out]
	err := pool.Run(ctx, f.Name, limits, func(_ context.Context, c *Conn) (err error) {
		if err = Send(c, in); err == nil {
			a, err = Receive[answer[Out]](c)
		}
		return err
	})
	if err == nil && a.Error != "" {
		err = errors.New(a.Error)
	}
	return a.Value, err
}

// Recovering turns a panic into an error, since odd input makes some libraries panic.
func Recovering[Out any](function func() (Out, error)) (out Out, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it crashed: %v", cause)
		}
	}()
	return function()
}

// Conn is one end of the pipes between a worker and its parent.
type Conn struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newConn(from io.Reader, to io.Writer) *Conn {
	return &Conn{encoder: gob.NewEncoder(to), decoder: gob.NewDecoder(from)}
}

// Send writes a message, which must suit encoding/gob.
func Send[Message any](c *Conn, message Message) error { return c.encoder.Encode(message) }

// Receive reads the next message.
func Receive[Message any](c *Conn) (message Message, err error) {
	err = c.decoder.Decode(&message)
	return message, err
}

// argument makes a program a worker. It shows in a list of processes.
const argument = "--flux-transform-worker"

// exitMemory is the exit code of a worker that has passed its memory limit.
const exitMemory = 3

// order starts a task.
type order struct {
	Task   string
	Limits Limits
}

// Serve returns at once, unless a Pool has started this process: then it does
// tasks until its parent is gone, and exits. Call it first in main and in TestMain.
func Serve(tasks ...Task) {
	if len(os.Args) != 2 || os.Args[1] != argument {
		return
	}
	signal.Ignore(os.Interrupt) // Ctrl-C reaches the whole process group, and is the parent's to handle.
	time.Sleep(time.Nanosecond) // The first timer makes the runtime open its poller, which a confined worker could not.
	input, relay := io.Pipe()
	go func() {
		// Reading all the time shows the parent's death in the middle of a task too.
		_, _ = io.Copy(relay, os.Stdin)
		os.Exit(0)
	}()
	c := newConn(input, os.Stdout)
	for {
		next, err := Receive[order](c)
		i := slices.IndexFunc(tasks, func(task Task) bool { return task.Name == next.Task })
		if err != nil || i < 0 || within(next.Limits, func() error { return tasks[i].Do(c) }) != nil {
			os.Exit(1)
		}
	}
}

// within ends the process if work takes too much memory. The parent watches the time.
func within(limits Limits, work func() error) error {
	debug.SetMemoryLimit(int64(limits.Memory) / 10 * 9) // Garbage must not count.
	ticker, done := time.NewTicker(10*time.Millisecond), make(chan struct{})
	defer ticker.Stop()
	defer close(done)
	if err := confine(limits); err != nil {
		return err
	}
	go func() {
		for memoryInUse() <= uint64(limits.Memory) {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
		}
		os.Exit(exitMemory)
	}()
	return work()
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64() - samples[2].Value.Uint64()
}
