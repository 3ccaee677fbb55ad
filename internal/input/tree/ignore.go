package tree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// Ignore is the patterns of the .sourceignore files that hold in a folder.
type Ignore struct {
	patterns    []gitignore.Pattern
	hasNegation bool
}

// IgnoreAbove returns the patterns of the folders above one, up to its Git root.
func IgnoreAbove(folder string) (Ignore, error) {
	root := GitRoot(folder)
	if root == "" || root == folder {
		return Ignore{}, nil
	}
	ignore, err := IgnoreAbove(filepath.Dir(folder))
	if err != nil {
		return Ignore{}, err
	}
	if ignore, err = ignore.Enter(filepath.Dir(folder)); ignore.Matches(folder, true) {
		return Ignore{}, err // The user asked for this folder by name.
	}
	return ignore, err
}

// Enter adds the patterns of a folder, given by its absolute path.
func (i Ignore) Enter(folder string) (Ignore, error) {
	data, err := os.ReadFile(filepath.Join(folder, sourceignore.IgnoreFile))
	if os.IsNotExist(err) {
		return i, nil
	}
	text := strings.TrimPrefix(yamledit.Decode(data), "\ufeff")
	return Ignore{
		patterns:    slices.Concat(i.patterns, sourceignore.ReadPatterns(strings.NewReader(text), elements(folder))),
		hasNegation: i.hasNegation || strings.Contains("\n"+text, "\n!"),
	}, err
}

// Matches reports whether Flux's source would leave an absolute path out. A
// folder is never left out whole while a later pattern could bring back a file in it.
func (i Ignore) Matches(path string, isFolder bool) bool {
	return len(i.patterns) > 0 && (!isFolder || !i.hasNegation) && gitignore.NewMatcher(i.patterns).Match(elements(path), isFolder)
}

func elements(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }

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
