package yamledit

import (
	"fmt"
	"strings"
)

// Formatter writes a tree anew, as block YAML. It is for trees that have no
// text worth keeping, such as what kustomize builds.
type Formatter struct {
	// Spell, if set, may choose the style and the tag of a string. The style is
	// used only if it can hold the value.
	Spell func(scalar *Node) (style Style, tag string, ok bool)
	// Blank holds scalars that are written as the empty string; a key, as a name of its own.
	Blank map[*Node]bool
	// Omit, if set, leaves out the entries for whose values it is true.
	Omit func(value *Node) bool
}

// Format returns one document, which ends in a line feed.
func (f Formatter) Format(root *Node) string {
	var text strings.Builder
	f.write(&text, root, "")
	return text.String()
}

// write continues a line that has reached indent.
func (f Formatter) write(text *strings.Builder, n *Node, indent string) {
	switch {
	case n.Kind == Scalar:
		text.WriteString(f.scalar(n, indent) + "\n")
	case n.Kind == Sequence && len(n.Content) > 0:
		for i, item := range n.Content {
			if i > 0 {
				text.WriteString(indent)
			}
			text.WriteString("- ")
			f.write(text, item, indent+"  ")
		}
	case !f.writeEntries(text, n, indent):
		text.WriteString((&Node{Kind: n.Kind}).String() + "\n")
	}
}

func (f Formatter) writeEntries(text *strings.Builder, n *Node, indent string) (wrote bool) {
	for key, value := range n.Entries() {
		if f.Omit != nil && f.Omit(value) {
			continue
		}
		if wrote {
			text.WriteString(indent)
		}
		wrote = true
		switch {
		case f.Blank[key]:
			fmt.Fprintf(text, "blank-%d:", key.index)
		case PlainSafe(key.Value, false):
			text.WriteString(key.Value + ":")
		default:
			text.WriteString(Quote(key.Value) + ":")
		}
		inner := indent + "  "
		if value.Kind == Sequence {
			inner = indent
		}
		if len(value.Content) > 0 {
			text.WriteString("\n" + inner)
		} else {
			text.WriteByte(' ')
		}
		f.write(text, value, inner)
	}
	return wrote
}

func (f Formatter) scalar(n *Node, indent string) string {
	if f.Blank[n] {
		return `""`
	}
	if n.isTyped() || n.Tag() != "" {
		return n.String()
	}
	style, tag := Plain, ""
	if strings.Contains(n.Value, "\n") {
		style = Block
	}
	if f.Spell != nil {
		if chosen, chosenTag, ok := f.Spell(n); ok {
			style, tag = chosen, chosenTag
		}
	}
	if tag != "" {
		tag += " "
	}
	if style == Plain && PlainSafe(n.Value, false) {
		return tag + n.Value
	}
	if header, body, ok := literalBlock(n.Value); ok && style >= Block && indent != "" {
		return tag + header + IndentLines("\n"+body, indent, "")
	}
	return tag + Quote(n.Value)
}

// literalBlock returns the header of a literal block that holds value, and its
// lines without the last line feed. The header's digit fits an indentation of two.
func literalBlock(value string) (header, body string, ok bool) {
	if strings.TrimFunc(value, isSpace) == "" || strings.ContainsFunc(value, isUnfitForBlock) {
		return "", "", false
	}
	header = "|"
	if isSpace(rune(value[0])) {
		header += "2"
	}
	body, hasFeed := strings.CutSuffix(value, "\n")
	switch {
	case !hasFeed:
		header += "-"
	case strings.HasSuffix(body, "\n"):
		header += "+"
	}
	return header, body, true
}
