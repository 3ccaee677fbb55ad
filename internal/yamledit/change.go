package yamledit

import "strings"

// maxSimpleKey is a little under the longest key that YAML takes without a "? ".
const maxSimpleKey = 1000

// Patch makes the scalar a string, whose value is the present one with the
// edits made. The spelling changes only inside the edits, unless its style
// cannot hold the new value or would read it as something else.
func (n *Node) Patch(edits []Edit) {
	text, value := n.text(), Apply(n.Value, edits)
	if n.Style == Verbatim {
		text.raw, n.Value, n.document.last, n.document.changed = value, value, bookmark{}, true
		return
	}
	switch raw, ok := n.patchedSpelling(edits, value); {
	case ok:
		n.setSpelling(raw, value, n.Style)
	case n.Style == Block && n.setBlock(value):
	default:
		n.setOneLine(Quote(value), value, Quoted)
	}
	if n.IsKey() && len(text.raw) > maxSimpleKey {
		n.document.intricate = true
	}
}

// SetString makes the scalar the string value, in its present style if it can.
func (n *Node) SetString(value string) {
	if value == n.Value {
		n.Patch(nil)
		return
	}
	n.Patch([]Edit{{Start: 0, End: len(n.Value), Text: value}})
}

// RetagAsString swaps the scalar's tag, if it has one, for !!str.
func (n *Node) RetagAsString() {
	if n.Tag() == "" || n.Tag() == "!!str" {
		return
	}
	source, text := n.document.source.Text, n.text()
	start := n.offset() + strings.IndexByte(source[n.offset():text.start], '!')
	text.surroundings().retag = &Edit{start, start + strings.IndexFunc(source[start:], isSpace), "!!str"}
	n.setRare("!!str", n.alias())
	n.document.changed, n.document.intricate = true, true
}

// SetLiteral makes the scalar a number, a boolean or null, spelled as given.
func (n *Node) SetLiteral(canonical string) { n.setOneLine(canonical, canonical, Plain) }

// SetCollection puts a mapping or sequence in the scalar's place. It takes
// over value's children, which belong to n's document from then on.
func (n *Node) SetCollection(value *Node) {
	n.setOneLine("", "", Plain)
	n.Kind, n.Content, n.isReplaced = value.Kind, nil, true
	for _, child := range value.Content {
		n.adopt(child.moveTo(n.document))
	}
	n.document.intricate = true
}

func (n *Node) moveTo(d *Document) *Node {
	n.setRare(n.Tag(), nil)
	n.document, n.isNew, n.inFlow, n.scalar = d, true, true, nil
	for _, child := range n.Content {
		child.moveTo(d)
	}
	return n
}

func (n *Node) setSpelling(raw, value string, style Style) {
	text := n.text()
	if strings.ContainsFunc(text.raw, isBreak) {
		n.document.intricate = true
	}
	text.raw, n.Value, n.Style = raw, value, style
	n.document.last, n.document.changed = bookmark{}, true
}

func (n *Node) setOneLine(raw, value string, style Style) {
	if text := n.text(); n.Style == Block {
		text.surroundings().tail = blockTail(text.raw)
	}
	n.setSpelling(raw, value, style)
}

// patchedSpelling makes the edits in the scalar's spelling, and reports
// whether that reads back as value.
func (n *Node) patchedSpelling(edits []Edit, value string) (string, bool) {
	raw := n.text().raw
	oneLine := !strings.ContainsFunc(raw, isBreak)
	switch {
	case n.Style == Plain && (n.document.isJSON || !PlainSafe(strings.ReplaceAll(value, "\n", " "), n.inFlow)):
		return "", false
	case n.Style == Plain && oneLine:
		return value, !strings.Contains(value, "\n")
	case oneLine && raw[0] == '\'':
		return "'" + strings.ReplaceAll(value, "'", "''") + "'", allPrintable(value)
	case n.Style == Block && (strings.TrimFunc(value, isSpace) == "" || strings.ContainsFunc(value, isUnfitForBlock)):
		return "", false
	}

	encode := n.encoder(raw)
	aligned := newAligner(raw, n.Value)
	rawEdits := make([]Edit, len(edits))
	for i, edit := range edits {
		start, ok := aligned.start(edit.Start)
		end := start
		if ok && edit.End > edit.Start {
			end, ok = aligned.end(edit.End)
		}
		if !ok {
			return "", false
		}
		rawEdits[i] = Edit{start, end, encode(edit.Text, raw[end:])}
	}
	patched := Apply(raw, rawEdits)
	return patched, oneLine || n.readsAs(patched, value)
}

// encoder returns how to spell new text in the scalar's style, given the spelling that follows it.
func (n *Node) encoder(raw string) func(text, following string) string {
	switch {
	case n.Style == Block:
		lineEnd, indent := n.document.lineEnd(), blockIndent(raw, n.Value)
		return func(text, following string) string {
			return strings.ReplaceAll(IndentLines(text, indent, following), "\n", lineEnd)
		}
	case raw[0] == '"':
		return func(text, _ string) string { return escape(text) }
	case raw[0] == '\'':
		return func(text, _ string) string { return strings.ReplaceAll(text, "'", "''") }
	default:
		return func(text, _ string) string { return text }
	}
}

// readsAs parses a spelling of several lines on its own.
func (n *Node) readsAs(raw, value string) bool {
	before, after := "k: ", ""
	switch {
	case n.inFlow:
		before, after = "{k: ", "}"
	case n.Style == Block:
		before = blockParentIndent(n.text().raw, n.Value) + before
	}
	root, err := decode(before + raw + after)
	return err == nil && len(root.Content) == 2 && root.Content[1].Value == value
}

func (d *Document) lineEnd() string {
	if line, _, _ := strings.Cut(d.source.Text, "\n"); strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}
