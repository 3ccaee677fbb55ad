package servers

import (
	"io"
	"log"
	"net/http/cgi"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// Git is `git http-backend`, for reading.
type Git struct {
	*Server
	t    testing.TB
	root string
}

// Repository is a repository that a Git serves.
type Repository struct {
	// Dir is its work tree.
	URL, Dir string
	t        testing.TB
}

// NewGit starts a server with no repository yet.
func NewGit(t testing.TB, options Options) *Git {
	t.Helper()
	root := t.TempDir()
	backend := &cgi.Handler{
		Path: testkit.Tool(t, "git"), Args: []string{"http-backend"}, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: append(GitEnviron(), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	return &Git{New(t, options, backend), t, root}
}

// GitEnviron returns an environment in which Git runs, and reads none of this machine's settings.
func GitEnviron() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

// Login writes a Git configuration whose credential helper knows the password, and returns the entry of the
// environment that names it.
func (g *Git) Login() string {
	g.t.Helper()
	dir := g.t.TempDir()
	stored := url.URL{Scheme: "http", Host: g.Host, User: url.UserPassword(g.options.User, g.options.Password)}
	must(g.t, os.WriteFile(filepath.Join(dir, "credentials"), []byte(stored.String()+"\n"), 0o600))
	config := "[credential]\nhelper = store --file='" + filepath.ToSlash(dir) + "/credentials'\n"
	must(g.t, os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
	return "GIT_CONFIG_GLOBAL=" + filepath.Join(dir, "config")
}

// Create makes an empty repository, such as org/app, on the branch main.
func (g *Git) Create(name string) *Repository {
	g.t.Helper()
	r := &Repository{g.URL + "/" + name, filepath.Join(g.root, name), g.t}
	must(g.t, os.MkdirAll(r.Dir, 0o700))
	r.Git("init", "--quiet", "--initial-branch=main")
	return r
}

// Git runs a command in the repository, and returns its output.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = r.Dir, GitEnviron()
	output, err := command.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Commit writes files, commits them with whatever is staged, and returns the hash.
func (r *Repository) Commit(files map[string]string) string {
	r.t.Helper()
	add := []string{"add", "--"}
	for name, content := range files {
		must(r.t, os.MkdirAll(filepath.Dir(filepath.Join(r.Dir, name)), 0o700))
		must(r.t, os.WriteFile(filepath.Join(r.Dir, name), []byte(content), 0o600))
		add = append(add, name)
	}
	r.Git(add...)
	r.Git("commit", "--quiet", "--allow-empty", "--message=Change")
	return r.Git("rev-parse", "HEAD")
}

// AddSubmodule commits a submodule.
func (r *Repository) AddSubmodule(path, url, commit string) string {
	r.t.Helper()
	r.Git("config", "--file=.gitmodules", "submodule."+path+".path", path)
	r.Git("config", "--file=.gitmodules", "submodule."+path+".url", url)
	r.Git("add", ".gitmodules")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+path)
	return r.Commit(nil)
}
