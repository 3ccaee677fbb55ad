package worker

import (
	"context"
	"errors"
	"fmt"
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
