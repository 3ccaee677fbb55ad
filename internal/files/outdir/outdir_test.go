package outdir_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func apply(dir string, contents map[string]string) error {
	var files []outdir.File
	for name, data := range contents {
		files = append(files, outdir.File{Name: name, Data: []byte(data)})
	}
	plan, err := outdir.Compare(context.Background(), dir, files, nil)
	if err != nil {
		return err
	}
	return plan.Apply(context.Background())
}

// eachWay runs a test on a folder that is swapped, and on one whose .git makes files move in.
func eachWay(t *testing.T, test func(t *testing.T, dir string)) {
	t.Helper()
	const folder = `
-- outside --
-- out/.flux-transform.files --
{"version": 1, "files": ["same", "changed", "old/stale", "a", "b/c", "../outside", "gone"]}
-- out/same --
-- out/changed --
-- out/old/stale --
-- out/a --
-- out/b/c --
-- out/theirs/notes --
mine
`
	t.Run("swap", func(t *testing.T) { test(t, filepath.Join(testkit.WriteTree(t, folder), "out")) })
	t.Run("move in", func(t *testing.T) { test(t, filepath.Join(testkit.WriteTree(t, folder+"-- out/.git --\n"), "out")) })
}

func TestOnlyListedFilesAreRemoved(t *testing.T) {
	eachWay(t, func(t *testing.T, dir string) {
		t.Helper()
		want := map[string]string{"same": "", "changed": "new", "a/now-a-folder": "x", "b": "now a file"}
		if err := apply(dir, want); err != nil {
			t.Fatal(err)
		}
		got := testkit.ReadTree(t, dir)
		want["theirs/notes"] = "mine\n"
		want[outdir.ListName] = "{\n  \"version\": 1,\n  \"files\": [\n    \"a/now-a-folder\",\n    \"b\",\n    \"changed\",\n    \"same\"\n  ]\n}\n"
		if delete(got, ".git"); !maps.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		beside, _ := os.ReadDir(filepath.Dir(dir))
		if _, err := os.Stat(filepath.Join(dir, "old")); err == nil || len(beside) != 2 {
			t.Errorf("an emptied folder or a stage is left, or a file outside is gone: %v", beside)
		}
	})
}

func TestFailureLeavesTheFolder(t *testing.T) {
	eachWay(t, func(t *testing.T, dir string) {
		t.Helper()
		before := testkit.ReadTree(t, filepath.Dir(dir))
		for _, name := range []string{"z" + strings.Repeat("x", 300), "theirs", "theirs/notes/x", "../escape"} {
			err := apply(dir, map[string]string{"changed": "new", name: "x"})
			if after := testkit.ReadTree(t, filepath.Dir(dir)); err == nil || !maps.Equal(before, after) {
				t.Errorf("%.20s: got %v and %q", name, err, after)
			}
		}
	})
}

func TestLinksInTheFolderAreNotFollowed(t *testing.T) {
	eachWay(t, func(t *testing.T, dir string) {
		t.Helper()
		if err := os.Symlink("..", filepath.Join(dir, "link")); err != nil {
			t.Skip(err)
		}
		if err := apply(dir, map[string]string{"link/outside": "x"}); err == nil {
			t.Error("wrote through a link")
		}
	})
}

func TestStageOfAKilledRunIsRemoved(t *testing.T) {
	dir := testkit.WriteTree(t, "-- .git --\n-- .flux-transform.stage-x/half.yaml --\n")
	if err := apply(dir, nil); err != nil || len(testkit.ReadTree(t, dir)) != 2 {
		t.Errorf("%v: got %q, want .git and the list", err, testkit.ReadTree(t, dir))
	}
}

func TestListOfAnotherVersionIsRefused(t *testing.T) {
	for list, want := range map[string]string{`{"version": 2}`: "upgrade", "<<<<<<<": "damaged"} {
		if err := apply(testkit.WriteTree(t, "-- "+outdir.ListName+" --\n"+list), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", list, err)
		}
	}
}
