package tree

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Folder has the ignore patterns and the submodules that apply in a folder of a checkout.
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

// IsCheckedOut reports whether a submodule has files, and is not the empty folder that Git leaves in its place.
func IsCheckedOut(submodule string) bool {
	entries, err := os.ReadDir(submodule)
	return err != nil || len(entries) > 0
}

// NotCheckedOut adds the error for a submodule that lacks its files.
func NotCheckedOut(faults *fault.List, place transform.Place, name string) {
	faults.Error(place, rules.Submodule, "the Git submodule "+name+" is not checked out, so its objects would be missing, and Flux would prune them",
		"run `git submodule update --init --recursive`, or in a workflow set `submodules: recursive` for actions/checkout; if Flux does not use it, list it in .sourceignore")
}

// above reads the folders above path, up to its Git root.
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

// Ignore is a list of patterns, as in .sourceignore. Of two that match, the later counts.
type Ignore struct {
	patterns    []gitignore.Pattern
	hasNegation bool
}

// With adds the patterns of a text, which hold below a folder given by its absolute path.
func (i Ignore) With(text, folder string) Ignore {
	text = strings.TrimPrefix(text, "\ufeff")
	return Ignore{
		patterns:    slices.Concat(i.patterns, sourceignore.ReadPatterns(strings.NewReader(text), elements(folder))),
		hasNegation: i.hasNegation || strings.Contains("\n"+text, "\n!"),
	}
}

// IsEmpty reports whether there is no pattern.
func (i Ignore) IsEmpty() bool { return len(i.patterns) == 0 }

// Matches reports whether the patterns leave an absolute path out. A folder
// is never left out whole while a later pattern could bring back a file in it.
func (i Ignore) Matches(path string, isFolder bool) bool {
	return !i.IsEmpty() && (!isFolder || !i.hasNegation) && gitignore.NewMatcher(i.patterns).Match(elements(path), isFolder)
}

func elements(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }

// Handling says whether a file is transformed or copied. within is its path in
// the folder that the user named, and typed its path as the user would type it.
func Handling(include, exclude []string, within, typed string) transform.Handling {
	matches := func(patterns []string) bool {
		return matchesAny(patterns, within) || matchesAny(anchored(patterns), typed)
	}
	if len(include) > 0 && !matches(include) || matches(exclude) {
		return transform.Copy
	}
	return transform.Detect
}

func matchesAny(patterns []string, path string) bool {
	parsed := make([]gitignore.Pattern, len(patterns))
	for i, pattern := range patterns {
		if rest, ok := strings.CutPrefix(pattern, "./"); ok {
			pattern = "/" + rest
		}
		parsed[i] = gitignore.ParsePattern(pattern, nil)
	}
	return gitignore.NewMatcher(parsed).Match(elements(path), false)
}

// anchored keeps the patterns that spell out a path, and so cannot match a folder above the input by chance.
func anchored(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		return !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && !strings.HasPrefix(pattern, "!") || strings.HasPrefix(pattern, "**")
	})
}
