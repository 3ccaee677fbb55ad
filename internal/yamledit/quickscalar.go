package yamledit

import (
	"strconv"
	"strings"
)

func (p *quickParser) atKey() bool { return p.isIndicator(p.scalarEnd(false), ':') }

// key reads a scalar on one line, and its colon.
func (p *quickParser) key(inFlow bool) *Node {
	n := p.scalar(inFlow)
	if n == nil || n.position().Line != p.position.Line || p.at-n.offset() > maxSimpleKey {
		return nil
	}
	// JSON needs no space after the colon.
	if isJSON := inFlow && n.Style == Quoted && p.peek() == ':'; !isJSON && !p.isIndicator(p.at, ':') {
		return nil
	}
	p.at++
	return n
}

// scalar reads a quoted scalar, or the first line of a plain one.
func (p *quickParser) scalar(inFlow bool) *Node {
	end := p.scalarEnd(inFlow)
	if end <= p.at {
		return nil
	}
	n := p.node(Scalar)
	n.Value = p.document.source.Text[p.at:end]
	mark := n.Value[0]
	if mark != '"' && mark != '\'' {
		p.at = end
		return n
	}
	p.moveTo(end)
	n.Style, n.Value = Quoted, n.Value[1:len(n.Value)-1]
	if !strings.ContainsAny(n.Value, "\n\\'") {
		return n
	}
	value, ok := unfold(n.Value, mark)
	if !ok || strings.Contains(n.Value, "\n---") || strings.Contains(n.Value, "\n...") {
		return nil
	}
	n.Value = value
	return n
}

// scalarEnd returns where the scalar that starts at an offset ends, or that offset if none starts there.
func (p *quickParser) scalarEnd(inFlow bool) int {
	switch p.peek() {
	case '"', '\'':
		return p.at + max(0, quotedLength(p.rest()))
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`':
		return p.at
	case '-', '.':
		if p.atDash() || strings.HasPrefix(p.rest(), "---") || strings.HasPrefix(p.rest(), "...") {
			return p.at
		}
	}
	return p.plainEnd(p.at, inFlow)
}

// mayEndPlain marks the bytes at which plain text may end.
var mayEndPlain = [256]bool{
	'\n': true, '\r': true, '\t': true, ':': true, '#': true, ',': true, '?': true, '[': true, ']': true, '{': true, '}': true,
}

// plainEnd returns where plain text ends on its line. It stops at a tab, which nothing else accepts.
func (p *quickParser) plainEnd(start int, inFlow bool) int {
	end := start
	for ; end < len(p.text); end++ {
		c := p.text[end]
		if !mayEndPlain[c] {
			continue
		}
		if c == ':' {
			if p.isIndicator(end, c) || inFlow && mayEndPlain[p.byteAt(end+1)] {
				break
			}
		} else if c < ' ' || inFlow || c == '#' && p.text[end-1] <= ' ' {
			break
		}
	}
	for end > start && p.text[end-1] == ' ' {
		end--
	}
	return end
}

// continuePlain adds the further lines of a plain scalar.
func (p *quickParser) continuePlain(n *Node, parent int) {
	end := p.at
	for {
		next, lineStart := end, -1
		for ; next < len(p.text) && (p.text[next] == ' ' || isLineEnd(p.text[next])); next++ {
			if p.text[next] == '\n' {
				lineStart = next + 1
			}
		}
		if lineStart < 0 || next-lineStart <= parent || p.plainEnd(next, false) == next {
			break
		}
		end = p.plainEnd(next, false)
	}
	if end > p.at {
		n.Value, _ = unfold(p.document.source.Text[n.offset():end], 0) // Only an escape can fail.
		p.moveTo(end)
	}
}

// unfold returns the value of a plain scalar, or of the text between two marks.
func unfold(raw string, mark byte) (string, bool) {
	var value strings.Builder
	value.Grow(len(raw))
	special := "\r\n"
	switch mark {
	case '\'':
		special = "\r\n'"
	case '"':
		special = "\r\n\\"
	}
	for {
		at := strings.IndexAny(raw, special)
		if at < 0 {
			value.WriteString(raw)
			return value.String(), true
		}
		text, rest := raw[:at], raw[at:]
		if isLineEnd(rest[0]) {
			text = strings.TrimRight(text, " \t")
		}
		value.WriteString(text)
		switch {
		case rest[0] == '\'', strings.HasPrefix(rest, `\ `):
			value.WriteByte(rest[1])
			raw = rest[2:]
		case isLineEnd(rest[0]) || isLineEnd(rest[1]):
			raw = strings.TrimLeft(rest[1:], " \t\r\n")
			feeds := strings.Count(rest[:len(rest)-len(raw)], "\n")
			if feeds == 1 && rest[0] != '\\' {
				value.WriteByte(' ')
			}
			value.WriteString(strings.Repeat("\n", feeds-1))
		default:
			// These escapes mean the same in Go.
			char, _, tail, err := strconv.UnquoteChar(rest, mark)
			if err != nil || strings.IndexByte(`"\ntrxuU`, rest[1]) < 0 {
				return "", false
			}
			value.WriteRune(char)
			raw = tail
		}
	}
}

// blockScalar reads a scalar whose first line gives its indentation, and enters the line after it.
func (p *quickParser) blockScalar(parent int) *Node {
	n, isFolded := p.node(Scalar), p.peek() == '>'
	p.at++
	chomping := p.peek()
	if chomping == '-' || chomping == '+' {
		p.at++
	}
	if !p.atLineEnd() {
		return nil
	}
	p.skipLine()
	indent := leadingSpaces(p.rest())
	if indent <= parent || p.byteAt(p.at+indent) < ' ' {
		return nil
	}
	value, feeds, previous := p.buffer[:0], 0, ""
	for p.at < len(p.text) {
		start := p.at + min(indent, leadingSpaces(p.rest()))
		if start < p.at+indent && !isLineEnd(p.byteAt(start)) {
			break
		}
		p.skipLine()
		line, hasFeed := strings.CutSuffix(p.document.source.Text[start:p.at], "\n")
		line = strings.TrimSuffix(line, "\r")
		if line != "" {
			// Only lines that start with no white space are folded together.
			if isFolded && previous != "" && previous[0] > ' ' && line[0] > ' ' {
				if feeds--; feeds == 0 {
					value = append(value, ' ')
				}
			}
			value, feeds, previous = append(appendFeeds(value, feeds), line...), 0, line
		}
		if hasFeed {
			feeds++
		}
	}
	if chomping == '-' {
		feeds = 0
	} else if chomping != '+' {
		feeds = min(feeds, 1)
	}
	p.buffer = appendFeeds(value, feeds)
	n.Style, n.Value = Block, string(p.buffer)
	p.enterLine()
	return n
}

func appendFeeds(text []byte, count int) []byte {
	for range count {
		text = append(text, '\n')
	}
	return text
}
