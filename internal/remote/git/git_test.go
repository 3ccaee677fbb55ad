package git_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

// withScript returns a runner whose command "script" runs in a shell, in a folder with a named pipe "pipe".
func withScript(t *testing.T, script string) (runner git.Runner, pipe string) {
	t.Helper()
	testkit.Tool(t, "git")
	dir := t.TempDir()
	pipe = filepath.Join(dir, "pipe")
	if err := exec.CommandContext(t.Context(), testkit.Tool(t, "mkfifo"), pipe).Run(); err != nil {
		t.Fatal(err)
	}
	return git.Runner{Dir: dir, Environ: servers.GitEnviron()}.WithConfig(git.Setting{Key: "alias.script", Value: "!" + script}), pipe
}

func TestWhatGitHasStartedEndsWithIt(t *testing.T) {
	runner, pipe := withScript(t, `sh -c 'exec 3>pipe; echo started >&3; exec sleep 3600'; true`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := runner.Run(ctx, "script")
		ended <- err
	}()
	file, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := bufio.NewReader(file).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := io.ReadAll(file); err != nil { // The pipe ends only when no child holds it.
		t.Error(err)
	}
}

// An ssh that keeps its connection for later calls does so too.
func TestAChildThatStaysIsNotWaitedFor(t *testing.T) {
	runner, pipe := withScript(t, `cat pipe >/dev/null & echo done`)
	if output, err := runner.Run(t.Context(), "script"); output != "done" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
	if err := os.WriteFile(pipe, nil, 0o600); err != nil { // This ends the child.
		t.Error(err)
	}
}
