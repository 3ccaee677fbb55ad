package yamledit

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
	return string(ApplyBytes(text, edits))
}

// ApplyBytes is Apply for lists of edits that follow each other, and always makes a copy.
func ApplyBytes(text string, lists ...[]Edit) []byte {
	size := len(text)
	for _, edits := range lists {
		for _, edit := range edits {
			size += len(edit.Text) - (edit.End - edit.Start)
		}
	}
	result, done := make([]byte, 0, size), 0
	for _, edits := range lists {
		for _, edit := range edits {
			result = append(append(result, text[done:edit.Start]...), edit.Text...)
			done = edit.End
		}
	}
	return append(result, text[done:]...)
}
