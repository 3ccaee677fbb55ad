package tree_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestAnInnerCheckoutOrANamedFolderHasItsOwnRules(t *testing.T) {
	git := servers.NewGit(t, servers.Options{})
	outer, inner := git.Create("outer"), git.Create("inner")
	dir := tree.Resolve(outer.Dir)
	files := testkit.WriteTree(t, "-- .gitignore --\n*.tmp\ngen/\n-- a.tmp --\n-- a.log --\n-- gen/named/a --\n"+
		"-- inner/.gitignore --\n*.log\n-- inner/a.tmp --\n-- inner/a.log --\n")
	if err := errors.Join(os.CopyFS(filepath.Join(dir, "inner"), os.DirFS(inner.Dir)), os.CopyFS(dir, os.DirFS(files))); err != nil {
		t.Fatal(err)
	}
	ignored := tree.NewGitIgnored(servers.GitEnviron(), dir, filepath.Join(dir, "gen", "named"))
	for name, want := range map[string]bool{
		"a.tmp": true, "a.log": false, "inner/a.tmp": false, "inner/a.log": true, "gen/named/a": false,
	} {
		// One ignored path is enough, as for the target of a link.
		if got, err := ignored.Has(filepath.Join(dir, ".gitignore"), filepath.Join(dir, name)); err != nil || got != want {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}

func TestNothingIsReadIfGitCannotTellWhatItIgnores(t *testing.T) {
	repo := servers.NewGit(t, servers.Options{}).Create("app")
	repo.Commit(map[string]string{"a.yaml": ""})
	if err := os.WriteFile(filepath.Join(repo.Dir, ".git", "index"), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRead(t, repo.Dir, "", "Git must tell which files it ignores", true)
}
