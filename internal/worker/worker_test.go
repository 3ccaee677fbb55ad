package worker_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/worker"
)

// act does what its input names, and returns the id of its process.
var act = worker.NewFunction("act", func(what string) (int, error) {
	var kept [][]byte
	switch verb, address, _ := strings.Cut(what, " "); verb {
	case "wait":
		time.Sleep(time.Hour)
	case "grow":
		for len(kept) < 4096 {
			kept = append(kept, []byte(strings.Repeat("x", 1<<20)))
		}
	case "leap":
		kept = append(kept, []byte(strings.Repeat("x", 4<<30)))
	case "churn":
		for range 2000 {
			kept = [][]byte{[]byte(strings.Repeat("x", 1<<18))}
		}
	case "panic":
		panic("at will")
	case "dial":
		connection, err := (&net.Dialer{}).DialContext(context.Background(), "tcp", address)
		if err != nil {
			return 0, err
		}
		return 0, connection.Close()
	}
	runtime.KeepAlive(kept)
	return os.Getpid(), nil
})

var ample = worker.Limits{Time: time.Minute, Memory: 128 << 20}

func TestMain(m *testing.M) {
	worker.Serve(act.Task)
	if os.Getenv("BE_A_PARENT") != "" {
		pool := worker.NewPool(1)
		id, _ := act.Call(context.Background(), pool, ample, "")
		fmt.Println(id)
		_, _ = act.Call(context.Background(), pool, ample, "wait")
	}
	os.Exit(m.Run())
}

func newPool(t *testing.T, size int) *worker.Pool {
	t.Helper()
	pool := worker.NewPool(size)
	t.Cleanup(pool.Close)
	return pool
}

func TestAWorkerIsReusedAlsoAfterAPanicOrMuchGarbage(t *testing.T) {
	pool := newPool(t, 2)
	first, err := act.Call(t.Context(), pool, ample, "")
	if err != nil || first == os.Getpid() {
		t.Fatal(first, err)
	}
	if _, err := act.Call(t.Context(), pool, ample, "panic"); err == nil || !strings.Contains(err.Error(), "at will") {
		t.Errorf("got %v", err)
	}
	if second, err := act.Call(t.Context(), pool, ample, "churn"); err != nil || second != first {
		t.Errorf("got the processes %d and %d: %v", first, second, err)
	}
}

func TestAGrowingPoolStartsAnotherWorkerBesideATaskThatDoesNotEnd(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	pool := worker.NewGrowingPool()
	t.Cleanup(pool.Close)
	first, err := act.Call(t.Context(), pool, ample, "")
	if err != nil {
		t.Fatal(err)
	}
	// The inner task can run only while the outer one holds the first worker.
	err = pool.Run(t.Context(), act.Name, ample, func(ctx context.Context, _ *worker.Conn) error {
		if second, err := act.Call(ctx, pool, ample, ""); err != nil || second == first {
			t.Errorf("got the processes %d and %d: %v", first, second, err)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestLimitsKillOnlyTheirTask(t *testing.T) {
	pool := newPool(t, 1)
	for what, c := range map[string]struct {
		limits worker.Limits
		want   error
	}{
		"wait": {worker.Limits{Time: 100 * time.Millisecond, Memory: ample.Memory}, worker.ErrTime},
		"grow": {ample, worker.ErrMemory},
		"leap": {ample, worker.ErrMemory},
	} {
		if _, err := act.Call(t.Context(), pool, c.limits, what); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", what, err)
		}
		if _, err := act.Call(t.Context(), pool, ample, ""); err != nil {
			t.Errorf("after %s: %v", what, err)
		}
	}
}

func TestCancellingEndsRunningAndWaitingTasks(t *testing.T) {
	pool, results := newPool(t, 1), make(chan error)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	for range 2 {
		go func() {
			_, err := act.Call(ctx, pool, ample, "wait")
			results <- err
		}()
	}
	for range 2 {
		if err := <-results; !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOnlyATaskThatMayConnectDoes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces it")
	}
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	pool, limits := newPool(t, 1), ample
	for _, limits.AllowsIO = range []bool{false, true, false} {
		if _, err := act.Call(t.Context(), pool, limits, "dial "+listener.Addr().String()); (err == nil) != limits.AllowsIO {
			t.Errorf("%+v: %v", limits, err)
		}
	}
}

func TestNoWorkerOutlivesItsParent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), "BE_A_PARENT=1")
	output, err := parent.StdoutPipe()
	if err = errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	id, err := strconv.Atoi(strings.TrimSpace(line))
	if err = errors.Join(err, parent.Process.Signal(syscall.SIGKILL)); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, output)
	_ = parent.Wait()
	for range 600 {
		if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id)); err != nil || strings.Contains(string(status), ") Z ") {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Errorf("the worker %d still runs", id)
}
