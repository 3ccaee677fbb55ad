package source_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func open(t *testing.T, dir string, packing source.Packing) *source.Source {
	t.Helper()
	artifact, err := source.Open(dir, packing)
	if err != nil {
		t.Fatal(err)
	}
	return artifact
}

// packed returns the names of an artifact's files.
func packed(t *testing.T, artifact *source.Source) string {
	t.Helper()
	var names []string
	for file, err := range artifact.Files(".") {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, file.Name)
	}
	return strings.Join(names, " ")
}

func TestAFileSaysWhyTheArtifactLacksIt(t *testing.T) {
	const listed, submodule = "-- .sourceignore --\nx.yaml\n", "-- .gitmodules --\n[submodule \"a\"]\npath = a\n"
	for name, c := range map[string]struct {
		file, more string
		packing    source.Packing
		want       source.Reason
	}{
		"in .sourceignore":               {"a/x.yaml", listed, source.Packing{}, source.InSourceignore},
		"in that of another folder":      {"a/x.yaml", "-- b/.sourceignore --\nx.yaml\n", source.Packing{}, ""},
		"in spec.ignore":                 {"a/x.yaml", "", source.Packing{Ignore: "/a/"}, source.InSpecIgnore},
		"spec.ignore has the last word":  {"a/x.yaml", listed, source.Packing{Ignore: "!x.yaml"}, ""},
		"Git's own, despite patterns":    {".gitattributes", listed, source.Packing{}, source.OfGit},
		"a workflow":                     {".github/ci.yaml", "", source.Packing{}, source.ByDefault},
		"the settings of SOPS":           {"a/.sops.yaml", "", source.Packing{}, source.ByDefault},
		"a comment is no pattern":        {"a.png", "-- b/.sourceignore --\n# none\n", source.Packing{}, source.ByDefault},
		"nor is what lies in .git":       {"a.png", "-- .git/.sourceignore --\nx\n", source.Packing{}, source.ByDefault},
		"beside a sparse folder":         {"a/x.yaml", "", source.Packing{SparseCheckout: []string{"a/b"}}, source.NotSparse},
		"in the second sparse folder":    {"a/x.yaml", "", source.Packing{SparseCheckout: []string{"b", "a"}}, ""},
		"in a submodule":                 {"a/x.yaml", submodule, source.Packing{OmitsSubmodules: true}, source.InSubmodule},
		"in a submodule that is fetched": {"a/x.yaml", submodule, source.Packing{}, ""},
		"beside a submodule":             {"ab/x.yaml", submodule, source.Packing{OmitsSubmodules: true}, ""},
	} {
		file, err := open(t, testkit.WriteTree(t, "-- "+c.file+" --\n"+c.more), c.packing).Stat(c.file)
		if err != nil || file.Left != c.want {
			t.Errorf("%s: got %q, %v, want %q", name, file.Left, err, c.want)
		}
	}
}

func TestASparseFolderIsReachedThroughItsParents(t *testing.T) {
	dir := testkit.WriteTree(t, "-- a/b/c/x --\n-- a/b/y --\n-- a/z --\n")
	if got := packed(t, open(t, dir, source.Packing{SparseCheckout: []string{"a/b/c"}})); got != "a/b/c/x" {
		t.Errorf("got %q", got)
	}
}

func TestLinksAreNotPacked(t *testing.T) {
	dir := filepath.Join(testkit.WriteTree(t, "-- outside/x --\n-- in/a/x --\n"), "in")
	for link, target := range map[string]string{"file": "a/x", "folder": "a", "out": "../outside"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	artifact := open(t, dir, source.Packing{})
	for _, name := range []string{"file", "folder/x"} {
		if file, err := artifact.Stat(name); err != nil || file.Left != source.Link || file.Name != "a/x" {
			t.Errorf("%s: got %+v, %v", name, file, err)
		}
	}
	for _, name := range []string{"out", "out/x"} {
		if _, err := artifact.Stat(name); !errors.Is(err, source.ErrOutside) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for name, want := range map[string]error{"file": fs.ErrNotExist, "out/x": fs.ErrNotExist, "a/x/below": fs.ErrNotExist, "../outside/x": fs.ErrInvalid} {
		if _, err := fs.ReadFile(artifact.FS(), name); !errors.Is(err, want) {
			t.Errorf("reading %s: got %v, want %v", name, err, want)
		}
	}
	if got := packed(t, artifact); got != "a/x" {
		t.Errorf("got %q", got)
	}
}

func TestAnEmptySubmoduleIsAnErrorOnlyIfFluxWouldPackIt(t *testing.T) {
	dir := testkit.WriteTree(t, "-- .gitmodules --\n[submodule \"lib\"]\npath = lib\n")
	if err := os.Mkdir(filepath.Join(dir, "lib"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		packing source.Packing
		fails   bool
	}{
		"it is needed":        {fails: true},
		"it is ignored":       {packing: source.Packing{Ignore: "/lib"}},
		"none is fetched":     {packing: source.Packing{OmitsSubmodules: true}},
		"it is not in sparse": {packing: source.Packing{SparseCheckout: []string{"apps"}}},
	} {
		artifact := open(t, dir, c.packing)
		_, statErr := artifact.Stat("lib/x.yaml")
		_, listErr := fs.ReadDir(artifact.FS(), ".")
		for _, err := range []error{statErr, listErr} {
			if _, got := errors.AsType[*source.SubmoduleError](err); got != c.fails {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestIncludeAddsWhatBothSourcesPack(t *testing.T) {
	own := open(t, testkit.WriteTree(t, "-- own/x --\n"), source.Packing{Ignore: "*.md"})
	other := open(t, testkit.WriteTree(t, "-- a/one --\n-- a/read.md --\n-- a/logo.png --\n-- b/two --\n"), source.Packing{})
	for _, c := range []struct{ from, to, want string }{
		{"a", "lib", "lib/one own/x"},
		{".", "lib", "lib/a/one lib/b/two own/x"},
		{"b/two", "own/renamed", "own/renamed own/x"},
		{"a", "own", "own exists already"},
		{"absent", "lib", "the other source has no absent"},
		{"a/logo.png", "lib", "the other source has no a/logo.png"},
	} {
		extended := own.Extended()
		err := extended.Include(other, c.from, c.to)
		got := packed(t, extended)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
	if got := packed(t, own); got != "own/x" {
		t.Errorf("the source that was extended has %q", got)
	}
}

func TestAPathCannotClimbAboveTheTop(t *testing.T) {
	for written, want := range map[string]string{"": ".", "./": ".", "..": ".", "/a/": "a", "../../a": "a", "./a/../b//c": "b/c"} {
		if got := source.Clean(written); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}
