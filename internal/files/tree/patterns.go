package tree

import (
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/flux-transform/flux-transform/transform"
)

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
