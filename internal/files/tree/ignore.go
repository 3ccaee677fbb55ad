package tree

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
)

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
