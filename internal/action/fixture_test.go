package action_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// program is the built Action.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "action-test-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program = filepath.Join(dir, "action.exe") // Only Windows minds the extension.
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-o", program, "../../cmd/action").CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

// files maps paths to contents. In a commit, no content removes the file.
type files map[string]string

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  value: %s\n", name, value)
}

// app is a source whose one object has this value.
func app(value string) files { return files{"apps/a.yaml": configMap("a", value)} }

// folder is a place to run programs in.
type folder struct {
	t   *testing.T
	dir string
}

// baseEnviron keeps the machine's Git settings, and a runner's variables, out of a test.
func baseEnviron() []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT") || strings.HasPrefix(entry, "INPUT_")
	}), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GOPROXY=off", "no_proxy=*")
}

// try runs a program, and returns all that it printed and its exit code.
func (f folder) try(environ []string, name string, args ...string) (string, int) {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), name, args...)
	command.Dir, command.Env = f.dir, append(baseEnviron(), environ...)
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		f.t.Fatal(err)
	}
	return string(output), command.ProcessState.ExitCode()
}

var committer = []string{"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"}

func (f folder) git(args ...string) string {
	f.t.Helper()
	output, code := f.try(committer, testkit.Tool(f.t, "git"), args...)
	if code != 0 {
		f.t.Fatalf("git %q: %s", args, output)
	}
	return strings.TrimSuffix(output, "\n")
}

func (f folder) write(changes files) {
	f.t.Helper()
	for name, content := range changes {
		path := filepath.Join(f.dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.RemoveAll(path))
		if content != "" && err == nil {
			err = os.WriteFile(path, []byte(content), 0o666)
		}
		if err != nil {
			f.t.Fatal(err)
		}
	}
}

// repository is a bare origin, and a clone in which its authors work.
type repository struct {
	folder
	author folder
	// url is how checkouts reach the origin, and environ what their runner adds.
	url     string
	environ []string
}

func newRepository(t *testing.T) *repository {
	t.Helper()
	t.Parallel()
	return initRepository(t, "sha1")
}

func initRepository(t *testing.T, objectFormat string) *repository {
	t.Helper()
	top := folder{t, t.TempDir()}
	r := &repository{folder: folder{t, filepath.Join(top.dir, "origin")}, author: folder{t, filepath.Join(top.dir, "author")}}
	r.url = r.dir
	top.git("init", "--bare", "--initial-branch=main", "--object-format="+objectFormat, "origin")
	top.git("init", "--initial-branch=main", "--object-format="+objectFormat, "author")
	r.git("config", "uploadpack.allowFilter", "true")
	r.author.git("remote", "add", "origin", r.dir)
	return r
}

// commit pushes changes to the author's branch, and returns the commit.
func (r *repository) commit(changes files) string {
	r.t.Helper()
	r.author.write(changes)
	r.author.git("add", "--all")
	r.author.git("commit", "--allow-empty", "--message=Change")
	r.author.git("push", "--force", "origin", "HEAD")
	return r.author.git("rev-parse", "HEAD")
}

// hook installs a shell script as a hook of the origin.
func (r *repository) hook(name, script string) {
	r.t.Helper()
	err := os.WriteFile(filepath.Join(r.dir, "hooks", name), []byte("#!/bin/sh\n"+script), 0o755)
	if err != nil {
		r.t.Fatal(err)
	}
}

// checkout makes a shallow, detached checkout without credentials.
func (r *repository) checkout(commit string) *workspace {
	r.t.Helper()
	w := &workspace{folder{r.t, r.t.TempDir()}, slices.Clone(r.environ)}
	w.git("init", "--initial-branch=unused", "--object-format="+r.git("rev-parse", "--show-object-format"))
	w.git("remote", "add", "origin", r.url)
	w.git("fetch", "--depth=1", r.dir, commit)
	w.git("checkout", "--detach", commit)
	return w
}

func (r *repository) wantFiles(branch string, want ...string) {
	r.t.Helper()
	got := strings.Split(strings.TrimSuffix(r.git("ls-tree", "-r", "-z", "--name-only", branch), "\x00"), "\x00")
	if !slices.Equal(got, want) {
		r.t.Errorf("%s has %q, want %q", branch, got, want)
	}
}

// wantValue checks the value of the object from app.
func (r *repository) wantValue(branch, want string) {
	r.t.Helper()
	if got := r.git("show", branch+":out/a.yaml") + "\n"; got != configMap("a", want) {
		r.t.Errorf("want the value %s on %s:\n%s", want, branch, got)
	}
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%.5000s", phrase, text)
		}
	}
}

func wantAbsent(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in:\n%.5000s", phrase, text)
		}
	}
}
