package yamledit

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Insert gives a mapping a key that it lacks, and takes over the value. In a block, the entry is
// written after the last one whose key sorts before it, so that sorted keys stay sorted.
func (n *Node) Insert(key string, value *Node) {
	n.takeOver(&Node{Kind: Scalar, Value: key, Style: Quoted, isInOrder: true})
	n.takeOver(value)
}

// Append takes over an item for the end of the list under a key of a mapping.
// It makes the list if there is none, and reports false if something else is in the way.
func (n *Node) Append(key string, item *Node) bool {
	switch list := n.Get(key); {
	case list == nil:
		n.Insert(key, &Node{Kind: Sequence})
	case list.IsNull():
		list.SetCollection(&Node{Kind: Sequence})
	case list.Kind != Sequence:
		return false
	}
	n.Get(key).takeOver(item)
	return true
}

// takeOver adopts a node of another tree, and drops the quotes that its strings do not need.
func (n *Node) takeOver(child *Node) {
	for scalar := range child.Scalars() {
		if PlainSafe(scalar.Value, true) {
			scalar.Style = Plain
		}
	}
	n.adopt(child.moveTo(n.document))
	n.document.changed, n.document.intricate = true, true
}

// additions returns the edits that write the new children of a collection of the source.
func additions(n *Node, written, added []*Node) (edits []Edit) {
	if n.Kind == Sequence {
		return []Edit{listAddition(n, written, added)}
	}
	var others []*Node
	for entry := range slices.Chunk(added, 2) {
		if previous := valueBefore(entry[0], written); previous != nil {
			column := n.document.columnAt(written[0].start())
			edits = append(edits, linesAfter(previous, column, blockLines(entry[0], entry[1], listIndent(written, column))))
		} else {
			others = append(others, entry...)
		}
	}
	if others != nil {
		edits = append(edits, insertion(n, written, others))
	}
	return edits
}

// valueBefore returns the value that the entry of a key from Insert is to follow, or nil if any place will do.
func valueBefore(key *Node, written []*Node) (value *Node) {
	if !key.isInOrder || key.parent.isFlow {
		return nil
	}
	for entry := range slices.Chunk(written, 2) {
		if entry[0].Value < key.Value {
			value = entry[1]
		}
	}
	// One more line would give a line feed to a block of text that ends the source without one.
	if source := key.document.source.Text; value != nil && value.end() == len(source) && !strings.HasSuffix(source, "\n") {
		if scalars := slices.Collect(value.Scalars()); len(scalars) > 0 && scalars[len(scalars)-1].Style == Block {
			return nil
		}
	}
	return value
}

func listAddition(list *Node, written, added []*Node) Edit {
	start := skipProperties(list.document.source.Text, list.offset())
	if !list.isFlow {
		return linesAfter(written[len(written)-1], list.document.columnAt(start), itemLines(added, ""))
	}
	items := (&Node{Kind: Sequence, Content: added}).String()
	at, items := start+len("["), items[1:len(items)-1]
	if len(written) > 0 {
		at, items = written[len(written)-1].end(), ", "+items
	}
	return Edit{at, at, items}
}

// listIndent returns how far the first list among the entries of a block is indented beyond its key.
func listIndent(entries []*Node, column int) string {
	for _, n := range entries {
		if n.Kind == Sequence && !n.isFlow && !n.isReplaced && n.alias() == nil {
			return strings.Repeat(" ", max(0, n.document.columnAt(skipProperties(n.document.source.Text, n.offset()))-column))
		}
	}
	return ""
}

func blockLines(key, value *Node, listIndent string) string {
	if value.Kind == Sequence {
		return key.String() + ":\n" + itemLines(value.Content, listIndent)
	}
	return blockEntries([]*Node{key, value}, "\n")
}

func itemLines(items []*Node, indent string) string {
	var lines []string
	for _, item := range items {
		text := item.String()
		if item.Kind == Mapping && len(item.Content) > 0 {
			text = blockEntries(item.Content, "\n  "+indent)
		}
		lines = append(lines, indent+"- "+text)
	}
	return strings.Join(lines, "\n")
}

// linesAfter returns the edit that writes lines at a column, below the line on which n ends.
func linesAfter(n *Node, column int, lines string) Edit {
	source, at, lineEnd, indent := n.document.source.Text, n.end(), n.document.lineEnd(), strings.Repeat(" ", column)
	lines = indent + strings.ReplaceAll(lines, "\n", lineEnd+indent)
	if source[at-1] == '\n' {
		return Edit{at, at, lines + lineEnd}
	}
	at += len(firstLine(source[at:]))
	return Edit{at, at, lineEnd + lines}
}

// columnAt counts the characters before an offset in its line.
func (d *Document) columnAt(offset int) int {
	line := d.source.Text[strings.LastIndexByte(d.source.Text[:offset], '\n')+1 : offset]
	return utf8.RuneCountInString(strings.TrimPrefix(line, byteOrderMark))
}
