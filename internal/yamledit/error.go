package yamledit

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	located "go.yaml.in/yaml/v4"
)

// Causes of an [Error] other than bad syntax.
var (
	ErrTooLarge     = errors.New("the document is too large")
	ErrTooManyNodes = errors.New("the document has too many nodes once its aliases are expanded")
	ErrTooDeep      = errors.New("the document nests too deeply")
	// ErrUnsafeEdit means that the edited text would not have read back as intended.
	ErrUnsafeEdit = errors.New("this value cannot be changed in place without changing what is around it")
)

// Error is a fault at a place in a file.
type Error struct {
	Position
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %v", e.Line, e.Column, e.Cause) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

func (d *Document) errorAt(offset int, cause error) error {
	return &Error{Position: d.position(offset), Cause: cause}
}

var (
	errorPrefix   = regexp.MustCompile(`^yaml: (line \d+: )?`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

var errWide = errors.New("the text has NUL bytes, as in UTF-32, or in UTF-16 that is damaged or lacks its byte order mark; save it as UTF-8")

func (d *Document) checkEncoding() error {
	text := d.source.Text
	if offset := strings.IndexByte(text, 0); offset >= 0 {
		return d.errorAt(offset, errWide)
	}
	// The parser would pass over the second without counting it, and every edit on that line would be misplaced.
	if strings.HasPrefix(text, byteOrderMark+byteOrderMark) {
		return d.errorAt(0, errors.New("the text starts with two byte order marks; remove one"))
	}
	for offset, c := range text {
		if c == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError)) {
			return d.errorAt(offset, errors.New("the text is not UTF-8"))
		}
		if c < ' ' && !isSpace(c) {
			return d.errorAt(offset, fmt.Errorf("the control character %U is not allowed", c))
		}
	}
	return nil
}

func (d *Document) syntaxError(masked string, err error) error {
	text := d.source.Text
	message := errorPrefix.ReplaceAllString(err.Error(), "")
	if strings.HasPrefix(message, "exceeded max depth") {
		return d.errorAt(0, ErrTooDeep)
	}
	if name := unknownAnchor.FindStringSubmatch(message); name != nil {
		// The name is left out: it may be a password that lacks its quotes.
		return d.errorAt(max(0, strings.Index(text, "*"+name[1])), errors.New("the alias refers to no anchor"))
	}
	line, column := locateSyntaxError(masked)
	// A fault at the very end is shown on the last character that there is to see.
	visible := strings.TrimRightFunc(text, isSpace)
	_, last := utf8.DecodeLastRuneInString(visible)
	offset := min(newCursor(text).seek(line, column), len(visible)-last)
	// These causes cannot be seen in the source line.
	switch line := text[strings.LastIndexByte(text[:offset], '\n')+1:]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		message += "; the line is indented with a tab, and YAML needs spaces"
	case strings.HasPrefix(line, "%YAML"):
		message += "; %YAML must come first in the file, or after a line of three dots"
	case strings.Contains(text, ":\u00a0"):
		message += "; a colon in this document is followed by a no-break space"
	}
	return d.errorAt(offset, errors.New(message))
}

// locateSyntaxError asks the next major version of the parser, which reports
// columns. The one that kustomize uses, and so we do, decides what is valid.
func locateSyntaxError(text string) (line, column int) {
	decoder := located.NewDecoder(strings.NewReader(text))
	for {
		var node located.Node
		err := decoder.Decode(&node)
		var fault *located.LoadError
		switch {
		case errors.As(err, &fault):
			mark := fault.Mark
			// What is never closed is best shown where it opens.
			if fault.ContextMark.Line > 0 && isUnclosed(fault.Message) {
				mark = fault.ContextMark
			}
			return mark.Line, mark.Column
		case err != nil:
			return 1, 1
		}
	}
}

func isUnclosed(message string) bool {
	return strings.Contains(message, "unexpected end of stream") || strings.Contains(message, "document indicator") ||
		strings.Contains(message, "expected ',' or") || strings.Contains(message, "expected ':'")
}
