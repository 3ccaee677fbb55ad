package transform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
