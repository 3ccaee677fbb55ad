package yamledit

import "strings"

// hasMoreNodesThan looks for proof that a large document is past the limit,
// since parsing takes a hundred times a node's text. It counts only what is
// certain to be a node: an item, a key and its value.
func hasMoreNodesThan(text string, limit int) bool {
	if len(text) <= limit {
		return false
	}
	var c counter
	for line := range strings.Lines(text) {
		content, indent := strings.TrimSpace(line), leadingSpaces(line)
		switch {
		case c.depth > 0 || c.quote != 0:
			c.scan(content)
		case content == "" || content[0] == '#' || c.inText && indent > c.parent:
		default:
			value := c.entries(content, indent)
			value = value[skipProperties(value, 0):]
			c.inText = value != "" && !strings.ContainsAny(value[:1], `"'[{`)
			if !c.inText {
				c.scan(value)
			}
		}
		if c.nodes > limit {
			return true
		}
	}
	return false
}

// counter follows entries, brackets and quotes from line to line.
type counter struct {
	nodes, depth int
	quote        byte
	// parent is the column of the last dash or key. While inText is set, lines beyond it continue a scalar.
	parent int
	inText bool
}

// entries counts the dashes and the key that start a line, and returns the rest.
func (c *counter) entries(line string, column int) string {
	for isMarker(line, "-") {
		length := 1 + leadingSpaces(line[1:])
		c.nodes, c.parent, column, line = c.nodes+1, column, column+length, line[length:]
	}
	if line == "" || strings.ContainsAny(line[:1], "[{") {
		return line
	}
	start := 0
	if line[0] == '"' || line[0] == '\'' {
		start = quotedLength(line)
		if start < 0 {
			return line
		}
	}
	key, value, isEntry := strings.Cut(line[start:], ": ")
	if !isEntry {
		key, isEntry = strings.CutSuffix(key, ":")
	}
	if !isEntry || strings.ContainsAny(key, "#[{") {
		return line
	}
	c.nodes, c.parent = c.nodes+2, column
	return strings.TrimLeft(value, " ")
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
			if i > 0 && line[i-1] == '[' {
				c.nodes++
			}
		case char == ']', char == '}':
			c.depth--
		case c.depth > 0 && (char == ',' || char == ':' && i > 0 && (line[i-1] == '"' || isMarker(line[i:], ":"))):
			c.nodes++
		}
	}
}
