package yamledit

import (
	"regexp"
	"strings"
)

var entryStart = regexp.MustCompile(`^(?:- +)*(?:[^\s"'\[{#][^#]*?: +|"[^"]*": *)?`)

// hasMoreNodesThan looks for proof that a large document is past the limit,
// since parsing takes a hundred times a node's text. It counts only what is
// certain to be a node: a line that starts an entry, and a comma in brackets.
func hasMoreNodesThan(text string, limit int) bool {
	if len(text)/2 <= limit || strings.Count(text, ",")+strings.Count(text, "\n") <= limit {
		return false
	}
	var c counter
	textIndent := -1 // Lines that are indented further continue a scalar.
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		switch {
		case c.depth > 0 || c.quote != 0:
			c.scan(content)
		case content == "" || content[0] == '#' || textIndent >= 0 && indent > textIndent:
		default:
			start := entryStart.FindString(content[:min(len(content), maxSimpleKey)])
			value := content[len(start):]
			if textIndent = -1; start != "" {
				c.nodes++
			}
			if strings.ContainsAny(value[:min(1, len(value))], `"'[{`) {
				c.scan(value)
			} else if value != "" && !strings.HasSuffix(value, ":") {
				textIndent = indent
			}
		}
		if c.nodes > limit {
			return true
		}
	}
	return false
}

// counter follows brackets and quotes from line to line.
type counter struct {
	nodes, depth int
	quote        byte
}

func (c *counter) scan(line string) {
	for i := 0; i < len(line); i++ {
		switch char := line[i]; {
		case c.quote == '"' && char == '\\':
			i++
		case c.quote != 0:
			if char == c.quote {
				c.quote = 0
			}
		case char == '"', char == '\'':
			c.quote = char
		case char == '#':
			return
		case char == '[', char == '{':
			c.depth++
		case char == ']', char == '}':
			c.depth--
		case char == ',' && c.depth > 0:
			c.nodes++
		}
	}
}
