package worker_test

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAWorkerThatEndsWhileIdleFailsNoTask(t *testing.T) {
	pool := newPool(t, 1)
	first, err := act.Call(t.Context(), pool, ample, "")
	if err != nil {
		t.Fatal(err)
	}
	err = unix.Kill(first, unix.SIGKILL)
	for ended := false; !ended && (err == nil || errors.Is(err, unix.EINTR)); ended = err == nil {
		err = unix.Waitid(unix.P_PID, first, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	if second, err := act.Call(t.Context(), pool, ample, ""); err != nil || second == first {
		t.Errorf("got the processes %d and %d: %v", first, second, err)
	}
}
