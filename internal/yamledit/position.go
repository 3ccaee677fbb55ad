package yamledit

import (
	"strings"
	"unicode/utf8"
)

// Position is a place in a file. Both numbers count from 1, and columns count characters.
type Position struct{ Line, Column int }

// Advance returns the position that follows text, if text starts at p.
func (p Position) Advance(text string) Position {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		return Position{p.Line + strings.Count(text, "\n"), 1 + utf8.RuneCountInString(text[last+1:])}
	}
	return Position{p.Line, p.Column + utf8.RuneCountInString(strings.TrimPrefix(text, byteOrderMark))}
}

// spot is where a node starts. Its numbers are narrow since nodes take most of
// the memory, and parse refuses a document that they cannot span.
type spot struct{ bytes, line, column int32 }

func spotAt(offset int, p Position) spot { return spot{int32(offset), int32(p.Line), int32(p.Column)} }

// offset counts from the start of the document.
func (s spot) offset() int { return int(s.bytes) }

func (s spot) position() Position { return Position{int(s.line), int(s.column)} }

func (d *Document) position(offset int) Position {
	if d.host != nil {
		return d.host.PositionAt(d.source.Offset + offset)
	}
	return Position{d.source.Line, 1}.Advance(d.source.Text[:offset])
}

// Position returns where n stands in its file. For the copy that an alias
// makes, that is the anchor's text.
func (n *Node) Position() Position {
	switch {
	case n.isNew:
		return n.parent.Position()
	case n.document.host != nil:
		return n.document.position(n.offset())
	default:
		return n.position()
	}
}

// PositionAt returns where a byte of a scalar's value stands in the file.
func (n *Node) PositionAt(valueOffset int) Position {
	if n.isNew || n.Kind != Scalar || valueOffset > len(n.Value) {
		return n.Position()
	}
	text, last, at := n.text(), &n.document.last, valueOffset
	start, _ := n.extent()
	if last.scalar != n || valueOffset < last.aligned.valueAt {
		*last = bookmark{scalar: n, aligned: newAligner(text.raw, n.Value), position: n.position().Advance(n.document.source.Text[n.offset():start])}
	}
	if n.Style == Verbatim {
		last.aligned.valueAt = valueOffset
	} else {
		at, _ = last.aligned.start(valueOffset)
	}
	if n.document.host != nil {
		return n.document.position(min(start+at, len(n.document.source.Text)))
	}
	last.position, last.rawOffset = last.position.Advance(text.raw[last.rawOffset:at]), at
	return last.position
}

// StartsLine reports whether only indentation stands before n in its own document.
func (n *Node) StartsLine() bool {
	return strings.HasSuffix(strings.TrimRight(n.document.source.Text[:n.offset()], " "), "\n")
}

// bookmark lets PositionAt go on from its last answer, so that many places in
// one large scalar take linear time.
type bookmark struct {
	scalar    *Node
	aligned   aligner
	rawOffset int
	position  Position
}

// cursor turns the parser's positions into byte offsets. They come in order,
// so it never reads a byte twice.
type cursor struct {
	text         string
	offset       int
	line, column int
	// shown differs from line and column in that only LF ends a line, as in an editor.
	shown Position
}

func newCursor(text string) *cursor {
	start := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	return &cursor{text: text, offset: start, line: 1, column: 1, shown: Position{1, 1}}
}

func (c *cursor) seek(line, column int) int {
	for c.offset < len(c.text) && (c.line < line || c.line == line && c.column < column) {
		char, size := utf8.DecodeRuneInString(c.text[c.offset:])
		c.offset += size
		c.column++
		c.shown.Column++
		if char == '\n' {
			c.shown = Position{c.shown.Line + 1, 1}
		}
		if isBreak(char) && (char != '\r' || !strings.HasPrefix(c.text[c.offset:], "\n")) {
			c.line, c.column = c.line+1, 1
		}
	}
	return c.offset
}

// isBreak follows YAML 1.1, as the parser does.
func isBreak(c rune) bool {
	return c == '\n' || c == '\r' || c == '\u0085' || c == '\u2028' || c == '\u2029'
}

func isSpace(c rune) bool { return c == ' ' || c == '\t' || isBreak(c) }
