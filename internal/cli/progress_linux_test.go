package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/flux-transform/flux-transform/internal/cli"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T) (screen, terminal *os.File) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { screen.Close() })
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return screen, terminal
}

func TestATerminalShowsWhatARunWaitsFor(t *testing.T) {
	screen, terminal := openTerminal(t)
	seen := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-seen:
			http.NotFound(w, r)
		case <-r.Context().Done():
		}
	}))
	defer server.Close()
	t.Chdir(testkit.WriteTree(t, "-- all.yaml --\n"+sourceObject("HelmRepository", "slow", `url: "`+server.URL+`"`)+
		releaseObject("web", "chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: slow}}}")))
	go func() {
		defer terminal.Close()
		(&cli.App{Stdout: io.Discard, Stderr: terminal}).Run(t.Context(), []string{"build", "--recursive", ".", "--charts", "--fetch", "--cache-dir", t.TempDir()})
	}()

	var shown strings.Builder
	for reader := bufio.NewReader(screen); !strings.HasSuffix(shown.String(), "\r\x1b[Kfetching web in "+server.URL); {
		next, err := reader.ReadByte()
		if err != nil {
			t.Fatalf("the fetch was not shown in %q", shown.String())
		}
		shown.WriteByte(next)
	}
	close(seen)
	rest, _ := io.ReadAll(screen) // It ends in an error once the other end is closed.
	last := string(rest[strings.LastIndex(string(rest), "\x1b[K")+1:])
	if !strings.HasPrefix(last, "[K") || strings.Contains(last, "fetching ") || !strings.Contains(last, "cannot fetch the chart") {
		t.Errorf("the report does not start on an erased line: %q", rest)
	}
}
