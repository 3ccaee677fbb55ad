package report

import (
	"strings"
	"unicode"
)

// isUnsafe reports whether a character can steer a terminal, break a line or reorder the text around it.
func isUnsafe(c rune) bool {
	return unicode.IsControl(c) || unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Printable keeps text from the input on one line, and from steering a terminal.
func Printable(text string) string { return replaceUnsafe(strings.ReplaceAll(text, "\t", " "), "") }

// PrintableLines is Printable for several lines. Tabs and line ends stay: in a diff, they may be what differs.
func PrintableLines(text string) string {
	parts := strings.Split(text, "\r\n")
	for i, part := range parts {
		parts[i] = replaceUnsafe(part, "\t\n")
	}
	return strings.Join(parts, "\r\n")
}

func replaceUnsafe(text, allowed string) string {
	return strings.Map(func(c rune) rune {
		if isUnsafe(c) && !strings.ContainsRune(allowed, c) {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}
