// Package yamledit changes YAML and JSON text without writing it anew.
//
// [Split] cuts a stream into documents and [Parse] turns one into a tree of
// [Node]. In that tree each alias is a copy of what it refers to, so callers
// treat every place alike. They change nodes, and [Document.Edits] returns the
// smallest replacements that make the source text mean the changed tree. An
// alias is written out only if its copy has come to differ from its anchor.
package yamledit

import (
	"bytes"
	"io"
	"strings"
)

// Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Growth returns by how many bytes lists of edits lengthen a text.
func Growth(lists ...[]Edit) (size int) {
	for _, edits := range lists {
		for _, edit := range edits {
			size += len(edit.Text) - (edit.End - edit.Start)
		}
	}
	return size
}

// Apply returns text with the edits made. They must be in order and must not overlap.
func Apply(text string, edits []Edit) string {
	if len(edits) == 0 {
		return text
	}
	var result strings.Builder
	result.Grow(len(text) + Growth(edits))
	writeEdited(&result, text, edits)
	return result.String()
}

// ApplyBytes is Apply for lists of edits that follow each other, and always makes a copy.
func ApplyBytes(text string, lists ...[]Edit) []byte {
	result := bytes.NewBuffer(make([]byte, 0, len(text)+Growth(lists...)))
	writeEdited(result, text, lists...)
	return result.Bytes()
}

// writeEdited writes to memory, which cannot fail.
func writeEdited(to io.StringWriter, text string, lists ...[]Edit) {
	done := 0
	for _, edits := range lists {
		for _, edit := range edits {
			_, _ = to.WriteString(text[done:edit.Start])
			_, _ = to.WriteString(edit.Text)
			done = edit.End
		}
	}
	_, _ = to.WriteString(text[done:])
}
