package yamledit

import "strings"

// Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns text with the edits made. They must be in order and must not overlap.
func Apply(text string, edits []Edit) string {
	if len(edits) == 0 {
		return text
	}
	size := len(text)
	for _, edit := range edits {
		size += len(edit.Text) - (edit.End - edit.Start)
	}
	var result strings.Builder
	result.Grow(size)
	done := 0
	for _, edit := range edits {
		result.WriteString(text[done:edit.Start])
		result.WriteString(edit.Text)
		done = edit.End
	}
	result.WriteString(text[done:])
	return result.String()
}
