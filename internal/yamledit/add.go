package yamledit

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Add appends a string to a mapping, and creates the mappings on the way to
// it. It reports false if something other than a mapping or null is in the way.
func (n *Node) Add(keys []string, value string) bool {
	if n.IsNull() {
		n.SetCollection(&Node{Kind: Mapping})
	}
	if n.Kind != Mapping {
		return false
	}
	child := n.Get(keys[0])
	if child == nil {
		child = &Node{Kind: Mapping}
		if len(keys) == 1 {
			child = &Node{Kind: Scalar}
		}
		key := &Node{Kind: Scalar, Value: keys[0]}
		if !PlainSafe(key.Value, true) {
			key.Style = Quoted
		}
		n.adoptNew(key)
		n.adoptNew(child)
	}
	if len(keys) > 1 {
		return child.Add(keys[1:], value)
	}
	if child.Kind != Scalar {
		return false
	}
	if PlainSafe(value, true) && !n.document.isJSON {
		child.setOneLine(value, value, Plain)
	} else {
		child.setOneLine(Quote(value), value, Quoted)
	}
	return true
}

// AddSorted is Add, but in a block it writes a new key after the last one that sorts before it, so that sorted keys stay sorted.
func (n *Node) AddSorted(keys []string, value string) {
	if n.Add(keys, value) {
		n.Get(keys[0]).Key().isSorted = true
	}
}

// Append moves an item of another tree to the end of the list under a key of a mapping, and drops the quotes that it does not need.
// It makes the list if there is none, and reports false if something else is in the way.
func (n *Node) Append(key string, item *Node) bool {
	if n.Get(key).IsNull() {
		n.AddSorted([]string{key}, "")
		n.Get(key).SetCollection(&Node{Kind: Sequence})
	}
	list := n.Get(key)
	if list.Kind != Sequence {
		return false
	}
	for scalar := range item.Scalars() {
		if PlainSafe(scalar.Value, true) {
			scalar.Style = Plain
		}
	}
	list.adoptNew(item)
	return true
}

// adoptNew gives a collection a child that has no source text.
func (n *Node) adoptNew(child *Node) {
	n.adopt(child.moveTo(n.document))
	n.document.changed, n.document.intricate = true, true
}

// additions returns the edits that write the new children of a collection of the source.
func additions(n *Node, written, added []*Node) (edits []Edit) {
	if n.Kind == Sequence {
		return []Edit{listAddition(n, written, added)}
	}
	var others []*Node
	rank := func(entry []*Node) string { // Other entries keep the order in which they were added.
		if entry[0].isSorted {
			return entry[0].Value
		}
		return ""
	}
	for _, entry := range slices.SortedStableFunc(slices.Chunk(added, 2), func(a, b []*Node) int { return strings.Compare(rank(a), rank(b)) }) {
		if previous := valueBefore(entry[0], written); previous != nil {
			column := n.document.columnAt(written[0].start())
			edits = append(edits, linesAfter(previous, column, blockLines(entry[0], entry[1], listIndent(written, column))))
		} else {
			others = append(others, entry...)
		}
	}
	if others != nil {
		edits = append(edits, mappingAddition(n, written, others))
	}
	return edits
}

// valueBefore returns the value that the entry of a key from AddSorted is to follow, or nil if any place will do.
func valueBefore(key *Node, written []*Node) (value *Node) {
	if !key.isSorted || key.parent.isFlow {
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

// listAddition returns the edit that adds items to a list of the source.
func listAddition(list *Node, written, added []*Node) Edit {
	start := skipProperties(list.document.source.Text, list.offset())
	if !list.isFlow {
		return linesAfter(written[len(written)-1], list.document.columnAt(start), itemLines(added, ""))
	}
	at, items := start+len("["), flowContent(Sequence, added)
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

// flowContent returns children as they stand between brackets or braces.
func flowContent(kind Kind, children []*Node) string {
	text := (&Node{Kind: kind, Content: children}).String()
	return text[1 : len(text)-1]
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

// mappingAddition returns the edit that adds keys and values to a mapping of the source.
func mappingAddition(mapping *Node, written, added []*Node) Edit {
	source := mapping.document.source.Text
	if mapping.isFlow {
		at := skipProperties(source, mapping.offset()) + len("{")
		entries := flowContent(Mapping, added)
		if len(written) > 0 {
			entries += ", "
		}
		return Edit{at, at, entries}
	}

	first := written[0].start()
	newLine := mapping.document.lineEnd() + strings.Repeat(" ", mapping.document.columnAt(first))
	entries := blockEntries(added, newLine)

	// The entries go after the last value that is one line long, or else before the first key.
	for i := len(written) - 1; i > 0; i -= 2 {
		if value := written[i]; value.alias() == nil && value.Kind == Scalar && value.Original() != "" {
			if start, end := value.extent(); !strings.ContainsFunc(source[start:end], isBreak) {
				at := end + len(firstLine(source[end:]))
				return Edit{at, at, newLine + entries}
			}
		}
	}
	return Edit{first, first, entries + newLine}
}

// start returns where the text at n's own place starts, which for an alias is not the anchor's.
func (n *Node) start() int {
	if n.alias() != nil {
		return n.alias().start
	}
	return n.offset()
}

func blockEntries(content []*Node, newLine string) string {
	var entries []string
	for i := 0; i < len(content); i += 2 {
		key, value := content[i].String(), content[i+1]
		if value.Kind == Mapping && len(value.Content) > 0 {
			entries = append(entries, key+":"+newLine+"  "+blockEntries(value.Content, newLine+"  "))
		} else {
			entries = append(entries, key+": "+value.String())
		}
	}
	return strings.Join(entries, newLine)
}
