package tree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
)

// Within reports whether path is folder or lies in it. Both must be absolute.
func Within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator))
}

// Shorten returns an absolute path with slashes, and from folder if it lies in that.
func Shorten(folder, path string) string {
	if Within(folder, path) {
		path, _ = filepath.Rel(folder, path) // Within has shown that this works.
	}
	return filepath.ToSlash(path)
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path // Without a working directory, reading the path fails and says so.
}

// Resolve returns an absolute path without symbolic links. It need not exist.
func Resolve(path string) string {
	path = absolute(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// GitRoot returns the top of the Git work tree that holds path, or "".
func GitRoot(path string) string {
	for folder := Resolve(path); ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
		if folder == filepath.Dir(folder) {
			return ""
		}
	}
}

// FromRepository returns diagnostics with their files named from the top of the repository, as GitHub knows them.
// A file outside root counts from its own checkout, if it has one.
func FromRepository(root string, diagnostics fault.List) fault.List {
	renamed := slices.Clone(diagnostics)
	for i, d := range renamed {
		if d.File == "" || d.File == StdinName {
			continue
		}
		path, top := Resolve(d.File), root
		if top == "" || !Within(top, path) {
			top = GitRoot(path)
		}
		if top != "" {
			renamed[i].File = Shorten(top, path)
		}
	}
	return renamed
}

func commonFolder(paths []string) string {
	common := ""
	for _, path := range slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == Stdin }) {
		folder := absolute(path)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			folder = filepath.Dir(folder)
		}
		if common == "" {
			common = folder
		}
		for !Within(common, folder) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	return common
}
