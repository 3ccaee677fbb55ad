//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// patience bounds each wait. It is below every interval that could hide a missing watch.
const patience = 55 * time.Second

// eventually waits until observe returns no complaint.
func eventually(t tester, observe func() error) {
	t.Helper()
	err := observe()
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); err = observe() {
		time.Sleep(100 * time.Millisecond)
	}
	check(t, err)
}

// run returns what a program prints on standard output.
func run(t tester, dir string, command ...string) string {
	t.Helper()
	var messages bytes.Buffer
	program := exec.CommandContext(context.Background(), command[0], command[1:]...)
	program.Dir, program.Stderr = dir, &messages
	program.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "SOPS_DISABLE_VERSION_CHECK=1")
	output, err := program.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", command, err, output, &messages)
	}
	return string(output)
}

// process is a program that runs until its test ends.
type process struct {
	*exec.Cmd
	mutex  sync.Mutex
	output bytes.Buffer
}

func start(t tester, user string, command ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(context.Background(), command[0], command[1:]...)}
	p.Env = append(os.Environ(), "KUBECONFIG="+inScratch(user+".kubeconfig"), "RUNTIME_NAMESPACE=flux-system", "TMPDIR="+scratch, trustTestServers(t))
	p.Stdout, p.Stderr, p.SysProcAttr = p, p, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(t, p.Start())
	t.Cleanup(func() { _ = p.stop(syscall.SIGKILL) })
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(data)
}

func (p *process) log() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

// stop returns nil if the process exits with 0.
func (p *process) stop(signal syscall.Signal) error {
	if err := p.Process.Signal(signal); err != nil {
		return err
	}
	return p.Wait()
}

var portsTaken atomic.Int32

// freeAddress stays below the ports that the system gives to connections, so that a restart finds its own free.
func freeAddress(t tester) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 20000+os.Getpid()%100*100+int(portsTaken.Add(1)))
		if listener, err := (&net.ListenConfig{}).Listen(context.Background(), "tcp", address); err == nil {
			check(t, listener.Close())
			return address
		}
	}
	t.Fatalf("there is no free port")
	return ""
}

// download fails on any status but 200.
func download(url string) (string, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", url, response.Status)
	}
	var body strings.Builder
	_, err = io.Copy(&body, response.Body)
	return body.String(), err
}
