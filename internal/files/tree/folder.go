package tree

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/fluxcd/pkg/sourceignore"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Folder is what a folder of a checkout, and those above it, say about the files in it.
type Folder struct {
	// Ignore has the patterns of their .sourceignore files.
	Ignore Ignore
	// submodules has the absolute paths that their .gitmodules files list.
	submodules []string
}

var submodulePath = regexp.MustCompile(`(?mi)^\s*path\s*=\s*"?(.*?)"?\s*$`)

// Enter adds the files of a folder, given by its absolute path.
func (f Folder) Enter(path string) (Folder, error) {
	patterns, ignoreErr := readOptional(filepath.Join(path, sourceignore.IgnoreFile))
	modules, modulesErr := readOptional(filepath.Join(path, ".gitmodules"))
	if patterns != "" {
		f.Ignore = f.Ignore.With(patterns, path)
	}
	for _, match := range submodulePath.FindAllStringSubmatch(modules, -1) {
		f.submodules = append(slices.Clip(f.submodules), filepath.Join(path, filepath.FromSlash(match[1])))
	}
	return f, cmp.Or(ignoreErr, modulesErr)
}

func readOptional(path string) (string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return yamledit.Decode(data), err
}

// Submodule returns the Git submodule that is or holds an absolute path, or "".
func (f Folder) Submodule(path string) string {
	for _, submodule := range slices.Backward(f.submodules) {
		if Within(submodule, path) {
			return submodule
		}
	}
	return ""
}

// IsCheckedOut tells a submodule from the empty folder that Git leaves in its place.
func IsCheckedOut(submodule string) bool {
	entries, err := os.ReadDir(submodule)
	return err != nil || len(entries) > 0
}

// NotCheckedOut adds the error for a submodule that lacks its files.
func NotCheckedOut(faults *fault.List, place transform.Place, name string) {
	faults.Error(place, rules.Submodule, "the Git submodule "+name+" is not checked out, so its objects would be missing, and Flux would prune them",
		"run `git submodule update --init --recursive`, or in a workflow set `submodules: recursive` for actions/checkout; if Flux does not use it, list it in .sourceignore")
}

// above returns what the folders above one say, up to its Git root.
func above(path string) (Folder, error) {
	if root := GitRoot(path); root == "" || root == path {
		return Folder{}, nil
	}
	f, err := above(filepath.Dir(path))
	if err != nil {
		return f, err
	}
	f, err = f.Enter(filepath.Dir(path))
	if f.Ignore.Matches(path, true) {
		f.Ignore = Ignore{} // The user asked for this folder by name.
	}
	return f, err
}
