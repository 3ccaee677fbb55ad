package transform

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// lineFinder reads each byte once, however many placeholders a line has.
type lineFinder struct {
	text            string
	start, searched int
}

// from returns the text from the start of an offset's line. Offsets must come in order.
func (l *lineFinder) from(offset int) string {
	if feed := strings.LastIndexByte(l.text[l.searched:offset], '\n'); feed >= 0 {
		l.start = l.searched + feed + 1
	}
	l.searched = offset
	return l.text[l.start:]
}

// indented gives the further lines of a value the indentation of its placeholder's line.
func (s *scope) indented(value, line, following string) (string, error) {
	lines := strings.Count(value, "\n")
	if lines == 0 {
		return value, nil
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if s.grown+len(value)+lines*len(indent) > s.options.Limits.OutputBytes {
		return "", placeholder.ErrTooLarge
	}
	return yamledit.IndentLines(value, indent, following), nil
}
