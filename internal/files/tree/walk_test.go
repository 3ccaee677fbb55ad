package tree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

// wantRead reads a folder. It compares the names of the files, and the one fault that is wanted, if any.
func wantRead(t *testing.T, dir, names, message string, fails bool) {
	t.Helper()
	entries, faults := tree.Read([]string{dir}, tree.Options{
		GitIgnored: func(folder string) *tree.GitIgnored { return tree.NewGitIgnored(servers.GitEnviron(), folder) },
	})
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name)
	}
	if strings.Join(got, " ") != names || faults.Failed() != fails || len(faults) != min(len(message), 1) || !strings.Contains(fmt.Sprint(faults), message) {
		t.Errorf("got %q and %v", got, faults)
	}
}

func TestLinks(t *testing.T) {
	for name, c := range map[string]struct {
		link, target, names, message string
		fails                        bool
	}{
		"to a file":            {"link", "a/one", ".sourceignore a/one link", "", false},
		"to a folder":          {"link", "a", ".sourceignore a/one link/one", "", false},
		"to nothing":           {"link", "none", ".sourceignore a/one", "leads nowhere", false},
		"to itself":            {"link", "link", ".sourceignore a/one", "leads nowhere", false},
		"to a folder above it": {"a/link", "..", ".sourceignore a/one", "a folder that holds it", false},
		"out of the input":     {"link", "../outside", ".sourceignore a/one", "leads out of", true},
		"that is ignored":      {"skip", "../outside", ".sourceignore a/one", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(testkit.WriteTree(t, "-- outside --\n-- in/.sourceignore --\nskip\n-- in/a/one --\n"), "in")
			if err := os.Symlink(c.target, filepath.Join(dir, c.link)); err != nil {
				t.Skip(err)
			}
			wantRead(t, dir, c.names, c.message, c.fails)
		})
	}
}

func TestWhatACheckoutLeavesOut(t *testing.T) {
	for name, c := range map[string]struct {
		// Of the files, only in/tracked.tmp is tracked.
		files, names, message string
	}{
		"an untracked file is read":      {"-- in/new --\n", "new tracked.tmp", ""},
		"an ignored file":                {"-- .gitignore --\n*.tmp\n-- in/new.tmp --\n", "tracked.tmp", ""},
		"an ignored folder":              {"-- .gitignore --\ngen/\n-- in/gen/deep/a --\n", "tracked.tmp", ""},
		"a .sourceignore above":          {"-- .sourceignore --\n*.tmp\n-- in/new --\n", "new", ""},
		"one that ignores the input":     {"-- .sourceignore --\n/in\n", "tracked.tmp", ""},
		"a file that a pattern restores": {"-- .sourceignore --\nsub/\n!keep\n-- in/sub/keep --\n-- in/sub/drop --\n", "sub/keep tracked.tmp", ""},
		"the list of an output folder":   {"-- in/.flux-transform.files --\n-- in/.flux-transform.stage-x/a --\n", "tracked.tmp", ""},
		"an ignored resource": {
			"-- .gitignore --\na.yaml\n-- in/a.yaml --\n-- in/kustomization.yaml --\nresources: [a.yaml]\n", "kustomization.yaml tracked.tmp", "a.yaml is ignored by Git",
		},
		"an empty submodule": {"-- .gitmodules --\n[submodule \"x\"]\npath = in/empty\n", "tracked.tmp", "is not checked out"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := servers.NewGit(t, servers.Options{}).Create("app")
			repo.Commit(map[string]string{"in/tracked.tmp": ""})
			if err := os.CopyFS(repo.Dir, os.DirFS(testkit.WriteTree(t, c.files))); err != nil {
				t.Fatal(err)
			}
			if err := os.Mkdir(filepath.Join(repo.Dir, "in", "empty"), 0o700); err != nil {
				t.Fatal(err)
			}
			wantRead(t, filepath.Join(repo.Dir, "in"), c.names, c.message, c.message != "")
		})
	}
}

func TestAFolderThatGitIgnoresIsNamed(t *testing.T) {
	for pattern, c := range map[string]struct{ names, message string }{
		"gen/":   {"a.yaml", ""},
		"deep/":  {"a.yaml", ""},
		"*.yaml": {"", "each file in this folder is ignored by Git"},
	} {
		t.Run(pattern, func(t *testing.T) {
			repo := servers.NewGit(t, servers.Options{}).Create("app")
			if err := os.CopyFS(repo.Dir, os.DirFS(testkit.WriteTree(t, "-- .gitignore --\n"+pattern+"\n-- gen/deep/a.yaml --\n"))); err != nil {
				t.Fatal(err)
			}
			wantRead(t, filepath.Join(repo.Dir, "gen", "deep"), c.names, c.message, c.message != "")
		})
	}
}
