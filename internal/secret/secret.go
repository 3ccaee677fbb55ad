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

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Mask is shown in place of a secret value.
const Mask = "(secret)"

// minLength is the length from which finding a secret in other text is no accident.
const minLength = 4

// Values is a set of secret values. The zero value is empty.
type Values struct {
	lines []string
	known map[string]bool
	// lengths has the lengths of the lines, by their first minLength bytes.
	lengths map[string][]int
	// short has the values below minLength, in lower case.
	short []string
}

// Add adds a value. Each of its lines counts on its own, also in lower case, which is how it
// gets into a name. So does the value's spelling in a Secret's data.
func (v *Values) Add(value string) {
	if len(value) >= minLength {
		v.add(base64.StdEncoding.EncodeToString([]byte(value)))
	}
	if short := strings.TrimSpace(value); short != "" && len(short) < minLength {
		v.addShort(strings.ToLower(short))
	}
	for line := range strings.Lines(value) {
		v.add(strings.TrimSpace(line))
		v.add(strings.ToLower(strings.TrimSpace(line)))
	}
}

// AddAll adds the values of another set.
func (v *Values) AddAll(other Values) {
	for _, line := range other.lines {
		v.add(line)
	}
	for _, short := range other.short {
		v.addShort(short)
	}
}

// Clone returns a set that can be added to without changing v.
func (v Values) Clone() (clone Values) {
	clone.AddAll(v)
	return clone
}

func (v *Values) add(line string) {
	if len(line) < minLength || v.known[line] {
		return
	}
	if v.known == nil {
		v.known, v.lengths = map[string]bool{}, map[string][]int{}
	}
	v.lines, v.known[line] = append(v.lines, line), true
	if start := line[:minLength]; !slices.Contains(v.lengths[start], len(line)) {
		v.lengths[start] = append(v.lengths[start], len(line))
	}
}

func (v *Values) addShort(value string) {
	if !slices.Contains(v.short, value) {
		v.short = append(v.short, value)
	}
}

// ShortIn reports whether text holds a value that is too short for In. That is often
// an accident, so it is only for text that a secret is known to have had a way into.
func (v Values) ShortIn(text string) bool {
	return slices.ContainsFunc(v.short, func(short string) bool { return strings.Contains(strings.ToLower(text), short) })
}

// In reports whether text holds one of the values.
func (v Values) In(text string) bool {
	// Searching for each value is faster while they are few.
	const few = 64
	if len(v.lines) <= few {
		return slices.ContainsFunc(v.lines, func(line string) bool { return strings.Contains(text, line) })
	}
	for ; len(text) >= minLength; text = text[1:] {
		for _, length := range v.lengths[text[:minLength]] {
			if length <= len(text) && v.known[text[:length]] {
				return true
			}
		}
	}
	return false
}

// Redact replaces the values in text.
func (v Values) Redact(text string) string {
	if !v.In(text) {
		return text
	}
	// A value that holds another must go first.
	for _, line := range slices.SortedFunc(slices.Values(v.lines), func(a, b string) int { return len(b) - len(a) }) {
		text = strings.ReplaceAll(text, line, Mask)
	}
	return text
}

var onlyPlaceholder = regexp.MustCompile(`^\s*[\w.-]+:\s+["']?\$\{\w+\}["']?\s*$`)

// loginInURL matches a URL with a user, or with the query of a signed one.
var loginInURL = regexp.MustCompile(`https?://[^/\s]+@|https?://\S+[?&](?i:sig|signature|token|[\w-]+[_-](signature|token))=`)

// Lines yields each line of the documents as a message may show it: empty if it may hold a secret.
func (v Values) Lines(documents iter.Seq[yamledit.Source]) iter.Seq[string] {
	return func(yield func(string) bool) {
		for document := range documents {
			isSecret := secretInText.MatchString(document.Text) || strings.Contains(document.Text, "\x00") // A NUL shows an unknown encoding.
			for line := range strings.Lines(strings.TrimPrefix(document.Text, "\ufeff")) {
				line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
				if (isSecret || v.In(line) || loginInURL.MatchString(line)) && !onlyPlaceholder.MatchString(line) {
					line = ""
				}
				if !yield(line) {
					return
				}
			}
		}
	}
}
