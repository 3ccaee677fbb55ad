package yamledit

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Quote returns text in double quotes, on one line, valid as YAML and as JSON.
func Quote(text string) string { return string(appendQuoted(make([]byte, 0, len(text)+2), text)) }

// escape is Quote without the marks.
func escape(text string) string {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}

func appendQuoted(to []byte, text string) []byte {
	to = append(to, '"')
	for _, c := range text {
		switch {
		case c == '"', c == '\\':
			to = append(to, '\\', byte(c))
		case isPrintable(c):
			to = utf8.AppendRune(to, c)
		case c == '\n':
			to = append(to, `\n`...)
		case c == '\r':
			to = append(to, `\r`...)
		case c == '\t':
			to = append(to, `\t`...)
		default:
			to = fmt.Appendf(to, `\u%04x`, c)
		}
	}
	return append(to, '"')
}

// Unquote decodes text if it is exactly one well-formed quoted scalar.
func Unquote(text string) (string, bool) {
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' || quotedLength(text) != len(text) {
		return "", false
	}
	var value string
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return "", false
	}
	return value, true
}

// quotedLength returns the length of the quoted scalar that text starts with, or -1.
func quotedLength(text string) int {
	mark := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case mark == '"' && text[i] == '\\', mark == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == mark:
			return i + 1
		}
	}
	return -1
}

// flowText writes n on one line. That is valid wherever a scalar or an alias
// can stand, and is JSON unless n has tags or YAML's own spellings.
func (n *Node) flowText(text *strings.Builder) {
	if strings.HasPrefix(n.Tag(), "!") {
		text.WriteString(n.Tag() + " ")
	} else if n.Tag() != "" {
		text.WriteString("!<" + n.Tag() + "> ")
	}
	n.untaggedFlowText(text)
}

func (n *Node) untaggedFlowText(text *strings.Builder) {
	if n.Kind == Scalar {
		switch {
		case n.Style != Plain || n.Tag() == "!!str":
			text.WriteString(Quote(n.Value))
		case n.Value == "":
			text.WriteString("null")
		case mayBeTyped(n.Value), n.IsMergeKey(), !n.document.isJSON && PlainSafe(n.Value, true):
			text.WriteString(n.Value)
		default:
			text.WriteString(Quote(n.Value))
		}
		return
	}

	brackets := "[]"
	if n.Kind == Mapping {
		brackets = "{}"
	}
	text.WriteByte(brackets[0])
	for i, child := range n.Content {
		switch {
		case n.Kind == Mapping && i%2 == 1:
			text.WriteString(": ")
		case i > 0:
			text.WriteString(", ")
		}
		child.flowText(text)
	}
	text.WriteByte(brackets[1])
}

// String returns n as YAML on one line.
func (n *Node) String() string {
	var text strings.Builder
	n.flowText(&text)
	return text.String()
}
