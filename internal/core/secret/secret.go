// Package secret keeps secret values out of text that we did not write, such
// as source lines and other programs' messages. What we make from a secret is
// tracked where it is made.
package secret

import (
	"encoding/base64"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// minLength is the length from which finding a secret in other text is no accident.
const minLength = 4

// Values is a set of secret values. The zero value is empty.
type Values struct{ lines []string }

// Add adds a value. Each of its lines counts on its own, and so does its spelling in a Secret's data.
func (v *Values) Add(value string) {
	if len(value) >= minLength {
		v.lines = append(v.lines, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= minLength {
			v.lines = append(v.lines, slices.Compact([]string{line, strings.ToLower(line)})...)
		}
	}
}

// In reports whether text holds one of the values, as it is or in lower case, which is how it gets into a name.
func (v Values) In(text string) bool {
	return slices.ContainsFunc(v.lines, func(line string) bool { return strings.Contains(text, line) })
}

// Redact replaces the values in text.
func (v Values) Redact(text string) string {
	// A value that holds another must go first.
	for _, line := range slices.SortedFunc(slices.Values(v.lines), func(a, b string) int { return len(b) - len(a) }) {
		text = strings.ReplaceAll(text, line, "(secret)")
	}
	return text
}

var (
	secretDocument  = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b`)
	onlyPlaceholder = regexp.MustCompile(`^\s*[\w.-]+:\s+["']?\$\{\w+\}["']?\s*$`)
)

// inDocument reports whether YAML text, valid or not, may hold the literals of a Secret.
func inDocument(text string) bool {
	const unreadable = "\x00"
	return strings.Contains(text, "secretGenerator") || strings.Contains(text, unreadable) || secretDocument.MatchString(text)
}

// Lines yields each line of the documents as a message may show it: empty if it may hold a secret.
func (v Values) Lines(documents iter.Seq[yamledit.Source]) iter.Seq[string] {
	return func(yield func(string) bool) {
		for document := range documents {
			isSecret := inDocument(document.Text)
			for line := range strings.Lines(strings.TrimPrefix(document.Text, "\ufeff")) {
				line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
				if (isSecret || v.In(line)) && !onlyPlaceholder.MatchString(line) {
					line = ""
				}
				if !yield(line) {
					return
				}
			}
		}
	}
}

// Clone returns a set that can be added to without changing v.
func (v Values) Clone() Values { return Values{slices.Clip(v.lines)} }

// AddAll adds the values of another set.
func (v *Values) AddAll(other Values) { v.lines = append(v.lines, other.lines...) }
