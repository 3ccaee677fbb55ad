// Package accept knows which findings a user has accepted: by an option, or by a comment on their line.
package accept

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Check finds what is wrong with an entry of the form RULE or RULE:GLOB.
func Check(entry string) error {
	rule, glob, hasGlob := strings.Cut(entry, ":")
	switch {
	case !ruleName.MatchString(rule):
		return fmt.Errorf("%q is not a rule; a rule stands in brackets at the end of a message", rule)
	case hasGlob && (glob == "" || !doublestar.ValidatePattern(glob)):
		return fmt.Errorf("%q is not a glob of files, such as apps/**", glob)
	}
	return nil
}

var (
	ruleName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	comment  = regexp.MustCompile(`(?:^|\s)#\s*flux-transform:\s*ignore\s+(.*)`)
)

// Accepts returns a function that reports whether a diagnostic is accepted. The entries must have passed Check.
// To find a comment, the function reads the file that the diagnostic names.
func Accepts(entries []string) func(transform.Diagnostic) bool {
	files := map[string][]string{}
	return func(d transform.Diagnostic) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return matches(entry, d) }) || inLine(lineOf(d, files), d.Rule)
	}
}

func inLine(line, rule string) bool {
	match := comment.FindStringSubmatch(line)
	return match != nil && slices.Contains(strings.Fields(strings.ReplaceAll(match[1], ",", " ")), rule)
}

// matches reports whether an entry accepts a diagnostic. A glob that names a folder matches all files in it.
func matches(entry string, d transform.Diagnostic) bool {
	rule, glob, hasGlob := strings.Cut(entry, ":")
	glob, file := path.Clean(filepath.ToSlash(glob)), path.Clean(d.File)
	return rule == d.Rule && (!hasGlob || doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file))
}

// lineOf returns the line of a diagnostic. It reads the file if d.Source is empty, as it is where it might show a secret.
// files keeps the lines of those that were read.
func lineOf(d transform.Diagnostic, files map[string][]string) string {
	if d.Source != "" || d.Line == 0 {
		return d.Source
	}
	lines, ok := files[d.File]
	if info, err := os.Stat(d.File); !ok && err == nil && info.Mode().IsRegular() {
		data, _ := os.ReadFile(d.File) // What cannot be read has no comment.
		lines = strings.Split(yamledit.Decode(data), "\n")
		files[d.File] = lines
	}
	if d.Line > len(lines) {
		return ""
	}
	return lines[d.Line-1]
}
