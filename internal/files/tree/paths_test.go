package tree_test

import (
	"path/filepath"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestAPathIsWithinAFolderByWholeNames(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]bool{"a": true, "a/b/c": true, "a/..data": true, "ab": false, ".": false, "b/a": false} {
		if got := tree.Within(filepath.Join(dir, "a"), filepath.Join(dir, path)); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}

func TestADiagnosticIsNamedFromItsRepository(t *testing.T) {
	dir := tree.Resolve(testkit.WriteTree(t, "-- one/.git/HEAD --\n-- one/sub/.git --\n-- two/.git/HEAD --\n"))
	root := filepath.Join(dir, "one")
	t.Chdir(root)
	for _, c := range []struct{ root, file, want string }{
		{root, filepath.Join(root, "a", "x.yaml"), "a/x.yaml"},
		{root, "sub/x.yaml", "sub/x.yaml"},
		{"", "sub/x.yaml", "x.yaml"},
		{root, "../two/b/x.yaml", "b/x.yaml"},
		{dir, "x.yaml", "one/x.yaml"},
		{dir, tree.StdinName, tree.StdinName},
		{dir, "", ""},
	} {
		given := fault.List{{Place: transform.Place{File: c.file}}}
		if got := tree.FromRepository(c.root, given); got[0].File != c.want || given[0].File != c.file {
			t.Errorf("%q from %q: got %q, want %q, and the original is now %q", c.file, c.root, got[0].File, c.want, given[0].File)
		}
	}
}
