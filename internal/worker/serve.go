package worker

import (
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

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
