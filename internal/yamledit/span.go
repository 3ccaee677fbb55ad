package yamledit

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// scalarText is the text that spells a scalar, without its anchor and tag.
type scalarText struct {
	// start and end are the scalar's extent in the document's source. A block
	// scalar includes its last line break and the blank lines after it.
	start, end int32
	// raw is the present spelling, and original the value before any change.
	raw, original string
	// around is nil for nearly all scalars.
	around *surroundings
}

// surroundings is what is written beside a scalar that has changed its form.
type surroundings struct {
	// tail keeps the comment and line breaks of a block scalar that became one line.
	tail string
	// lead is the space after the colon, where a scalar replaces a list or map that began on the next line.
	lead string
	// retag replaces the tag before the scalar.
	retag *Edit
}

// extent returns where a scalar's spelling stands in the document's source.
func (n *Node) extent() (start, end int) {
	if n.Style == Verbatim { // No limit keeps its length narrow.
		return 0, len(n.document.source.Text)
	}
	return int(n.text().start), int(n.text().end)
}

func (t *scalarText) surroundings() *surroundings {
	if t.around == nil {
		t.around = &surroundings{}
	}
	return t.around
}

// text finds the scalar's extent on first use; the parser only gives its start.
func (n *Node) text() *scalarText {
	if n.scalar != nil {
		return n.scalar
	}
	if n.isNew {
		n.scalar = &scalarText{raw: n.String(), original: n.Value}
		return n.scalar
	}
	n.document.spelled++
	source := n.document.source.Text
	start, length := n.offset(), 0
	if n.Style != Plain || n.Value != "" {
		start = skipProperties(source, start)
		length = scalarLength(source[start:], n)
	}
	n.scalar = &scalarText{start: int32(start), end: int32(start + length), raw: source[start : start+length], original: n.Value}
	return n.scalar
}

func scalarLength(text string, n *Node) int {
	if n.Style == Quoted {
		return quotedLength(text)
	}
	aligned := newAligner(text, n.Value)
	length, _ := aligned.end(len(strings.TrimRightFunc(n.Value, isSpace)))
	if n.Style == Block {
		rest := text[length:]
		blank := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isSpace))]
		if len(blank) < len(rest) {
			blank = blank[:strings.LastIndexByte(blank, '\n')+1]
		}
		length += len(blank)
	}
	return length
}

// skipProperties passes over an anchor, a tag and the comments around them.
func skipProperties(text string, at int) int {
	skipTo := func(stop func(rune) bool) {
		if length := strings.IndexFunc(text[at:], stop); length >= 0 {
			at += length
		} else {
			at = len(text)
		}
	}
	for at < len(text) {
		switch text[at] {
		case '&':
			at++
			skipTo(func(c rune) bool { return isSpace(c) || strings.ContainsRune("?:,]}%@`", c) })
		case '!':
			skipTo(isSpace)
		case '#':
			skipTo(isBreak)
		default:
			return at
		}
		skipTo(func(c rune) bool { return !isSpace(c) })
	}
	return at
}

// aligner maps offsets in a scalar's value to offsets in its spelling. Folding
// and indentation only add or remove white space, so the nth visible character
// of the one is the nth of the other. Offsets must be asked for in order.
type aligner struct {
	raw, value     string
	rawAt, valueAt int
	quote          byte
}

func newAligner(raw, value string) aligner {
	a := aligner{raw: raw, value: value}
	switch {
	case raw == "":
	case raw[0] == '"', raw[0] == '\'':
		a.quote, a.rawAt = raw[0], 1
	case raw[0] == '|', raw[0] == '>':
		a.rawAt = len(firstLine(raw))
	}
	return a
}

// firstLine returns text up to its first line break.
func firstLine(text string) string {
	if end := strings.IndexFunc(text, isBreak); end >= 0 {
		return text[:end]
	}
	return text
}

// start maps the offset of a visible character, or else the end of one.
func (a *aligner) start(offset int) (int, bool) {
	at, ok := a.end(offset)
	if next, _ := utf8.DecodeRuneInString(a.value[offset:]); offset == len(a.value) || isSpace(next) {
		return at, ok
	}
	a.skipSpace()
	return a.rawAt, true
}

// end maps the offset that follows a visible character.
func (a *aligner) end(offset int) (int, bool) {
	for a.valueAt < offset {
		c, size := utf8.DecodeRuneInString(a.value[a.valueAt:])
		a.valueAt += size
		if !isSpace(c) {
			a.skipSpace()
			_, size = a.peek()
			a.rawAt += size
		}
	}
	last, _ := utf8.DecodeLastRuneInString(a.value[:offset])
	return a.rawAt, offset > 0 && !isSpace(last)
}

func (a *aligner) skipSpace() {
	for {
		space, size := a.peek()
		if !space {
			return
		}
		a.rawAt += size
	}
}

var hexDigitsByEscape = map[byte]int{'x': 2, 'u': 4, 'U': 8}

// peek measures the next character of the spelling, escaped or not.
func (a *aligner) peek() (space bool, size int) {
	rest := a.raw[a.rawAt:]
	c, size := utf8.DecodeRuneInString(rest)
	switch {
	case a.quote == '\'' && strings.HasPrefix(rest, "''"):
		return false, 2
	case a.quote != '"' || c != '\\':
		return isSpace(c), size
	}
	if digits, ok := hexDigitsByEscape[rest[1]]; ok {
		code, _ := strconv.ParseInt(rest[2:2+digits], 16, 32)
		if utf16.IsSurrogate(rune(code)) {
			return false, len(`\ud83d\ude00`)
		}
		return isSpace(rune(code)), 2 + digits
	}
	c, size = utf8.DecodeRuneInString(rest[1:])
	return isSpace(c) || strings.ContainsRune("tnrNLP", c), 1 + size
}
