package transform

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// maxExactFloat is the limit up to which a float64 holds every integer.
const maxExactFloat = 1 << 53

// needsSeal reports whether Flux's substitution would change an object or fail on it. Flux also
// rounds each number to a float64, and cannot read back a text of several lines that starts with a tab.
func needsSeal(object *yamledit.Node) bool {
	for n := range object.Scalars() {
		if placeholder.Present(n.Value) || strings.HasPrefix(n.Value, "\t") && strings.Contains(n.Value, "\n") {
			return true
		}
		if n.Style == yamledit.Plain && yamledit.Read(n.Value).Type == yamledit.Int {
			if number, err := strconv.ParseInt(string(n.JSON()), 10, 64); err == nil && (number > maxExactFloat || number < -maxExactFloat) {
				return true
			}
		}
	}
	return false
}

var dollars = regexp.MustCompile(`\$+\{?`)

// escapeForSecondPass doubles each run of $ in the values that Flux would
// otherwise read as an escape or as the start of a placeholder.
func escapeForSecondPass(text string, edits []yamledit.Edit) {
	following, end := "", len(text)
	for i, edit := range slices.Backward(edits) {
		if edit.End < end {
			following = text[edit.End : edit.End+1]
		}
		escaped := dollars.ReplaceAllStringFunc(edit.Text+following, func(run string) string {
			if run == "$" {
				return run
			}
			return strings.ReplaceAll(run, "$", "$$")
		})
		// The following character was appended only as context, so it is taken off again.
		if following == "$" && strings.HasSuffix(edit.Text, "$") {
			escaped = strings.TrimSuffix(escaped, "$")
		}
		edits[i].Text = strings.TrimSuffix(escaped, following)
		if edit.Text != "" {
			following = edit.Text[:1]
		}
		end = edit.Start
	}
}
