package yamledit

import (
	"strings"
	"unicode/utf8"
)

func (p *quickParser) rest() string { return p.text[p.at:] }

func (p *quickParser) peek() byte { return p.byteAt(p.at) }

// byteAt takes the end of the text for the end of a line.
func (p *quickParser) byteAt(offset int) byte {
	if offset >= len(p.text) {
		return '\n'
	}
	return p.text[offset]
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// isIndicator reports whether c stands at offset, with a space or the line's end after it.
func (p *quickParser) isIndicator(offset int, c byte) bool {
	return p.byteAt(offset) == c && (p.byteAt(offset+1) == ' ' || isLineEnd(p.byteAt(offset+1)))
}

func (p *quickParser) atDash() bool { return p.isIndicator(p.at, '-') }

// skipBlank passes over spaces, comments and line ends, and returns the byte that follows.
func (p *quickParser) skipBlank() byte {
	p.endLine()
	return p.peek()
}

func leadingSpaces(text string) int {
	i := 0
	for i < len(text) && text[i] == ' ' {
		i++
	}
	return i
}

// atLineEnd skips spaces, and reports whether no more than a comment is left of the line.
func (p *quickParser) atLineEnd() bool {
	p.at += leadingSpaces(p.rest())
	c := p.peek()
	return isLineEnd(c) || c == '#' && (p.at == p.lineStart || p.text[p.at-1] == ' ')
}

// endLine enters the next line, unless there is more to read on this one.
func (p *quickParser) endLine() bool {
	if !p.atLineEnd() {
		return false
	}
	p.enterLine()
	return true
}

// enterLine passes over blank lines and comments.
func (p *quickParser) enterLine() {
	for p.at < len(p.text) && p.atLineEnd() {
		p.skipLine()
	}
	p.indent = p.at - p.lineStart
	if p.at == len(p.text) {
		p.indent = -1
	}
}

func (p *quickParser) skipLine() {
	length := strings.IndexByte(p.rest(), '\n')
	if length < 0 {
		p.at = len(p.text)
		return
	}
	p.at += length + 1
	p.lineStart, p.located, p.position = p.at, p.at, Position{p.position.Line + 1, 1}
}

// moveTo goes on to an offset that may be on a later line.
func (p *quickParser) moveTo(offset int) {
	for strings.IndexByte(p.text[p.at:offset], '\n') >= 0 {
		p.skipLine()
	}
	p.at = offset
}

func (p *quickParser) locate() Position {
	p.position.Column += utf8.RuneCountInString(p.text[p.located:p.at])
	p.located = p.at
	return p.position
}
