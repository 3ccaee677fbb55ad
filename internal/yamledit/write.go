package yamledit

import (
	"cmp"
	"slices"
	"strings"
)

// Edits returns the replacements that bring the source text in line with the
// tree. Their offsets count from the start of the stream. Its error is an *Error.
func (d *Document) Edits() ([]Edit, error) {
	if !d.changed {
		return nil, nil
	}
	w := writer{intricate: d.intricate, edits: make([]Edit, 0, d.spelled)}
	w.visit(d.Root)
	slices.SortStableFunc(w.edits, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	if w.intricate && len(w.edits) > 0 {
		if err := d.verify(w.edits); err != nil {
			return nil, err
		}
	}
	for i := range w.edits {
		w.edits[i].Start += d.source.Offset
		w.edits[i].End += d.source.Offset
	}
	return w.edits, nil
}

// WriteEmbedded writes the changes to documents from n.ParseEmbedded back into n. They must be in order.
func (n *Node) WriteEmbedded(documents []*Document) error {
	var edits []Edit
	for _, document := range documents {
		more, err := document.Edits()
		if err != nil {
			return err
		}
		edits = append(edits, more...)
	}
	if len(edits) > 0 {
		n.Patch(edits)
	}
	return nil
}

// verify reads the edited text back, and compares it with the tree.
func (d *Document) verify(edits []Edit) error {
	text := Apply(d.source.Text, edits)
	// The limits are on the input; whoever made the changes bounds their size.
	limits := Limits{Bytes: NoLimits().Bytes, Nodes: d.limits.Nodes + len(text), Depth: 2 * d.limits.Depth}
	written, err := Parse(Source{Text: text, Line: 1}, limits)
	if err != nil || written.Root == nil || !sameMeaning(d.Root, written.Root) {
		return d.errorAt(edits[0].Start, ErrUnsafeEdit)
	}
	return nil
}

type writer struct {
	edits     []Edit
	intricate bool
}

func (w *writer) visit(n *Node) {
	switch {
	case n.alias() != nil:
		if !sameMeaning(n, n.alias().anchor) {
			w.edits = append(w.edits, Edit{n.alias().start, n.alias().end, n.String()})
			w.intricate = true
		}
	case n.isReplaced:
		var text strings.Builder
		n.untaggedFlowText(&text)
		w.replaceScalar(n, text.String())
	case n.scalar != nil:
		w.replaceScalar(n, n.scalar.raw)
	default:
		w.edits = append(w.edits, n.document.cuts[n]...)
		written := n.written()
		for _, child := range written {
			w.visit(child)
		}
		// Where a child ends with n, what it adds comes first.
		if added := n.Content[len(written):]; len(added) > 0 {
			w.edits = append(w.edits, additions(n, written, added)...)
		}
	}
}

// written returns the children that have source text. The new ones follow them.
func (n *Node) written() []*Node {
	if i := slices.IndexFunc(n.Content, func(child *Node) bool { return child.isNew }); i >= 0 {
		return n.Content[:i]
	}
	return n.Content
}

func (w *writer) replaceScalar(n *Node, raw string) {
	source, around := n.document.source.Text, cmp.Or(n.scalar.around, &surroundings{})
	start, end := n.extent()
	if around.retag != nil {
		w.edits = append(w.edits, *around.retag)
	}
	if raw == source[start:end] {
		return
	}
	if touchesAnchor := start > n.offset() && !isSpace(rune(source[start-1])); touchesAnchor || start == end {
		raw, w.intricate = " "+raw, true
	}
	// A line that starts with a tab may follow a plain scalar, and no other.
	if after := source[end:]; strings.Contains(after[:len(after)-len(strings.TrimLeftFunc(after, isSpace))], "\t") {
		w.intricate = true
	}
	// A comment may touch a closing quote, but not a plain scalar.
	if n.Style != Block && strings.HasPrefix(around.tail+source[end:min(end+1, len(source))], "#") {
		raw += " "
	}
	w.edits = append(w.edits, Edit{start, end, around.lead + raw + around.tail})
}

// sameMeaning compares two trees as a reader of YAML would.
func sameMeaning(a, b *Node) bool {
	if a.Kind != b.Kind || a.Tag() != b.Tag() || len(a.Content) != len(b.Content) {
		return false
	}
	if a.Kind == Scalar {
		return a.IsNull() && b.IsNull() || a.Value == b.Value && a.isTyped() == b.isTyped()
	}
	if slices.EqualFunc(a.Content, b.Content, sameMeaning) {
		return true
	}
	// An added entry comes last in the tree, and may come earlier in the text.
	if a.Kind != Mapping || !a.Content[len(a.Content)-1].isNew {
		return false
	}
	for key, value := range a.AllEntries() {
		if other := b.Get(key.Value); other == nil || value == a.Get(key.Value) && !sameMeaning(value, other) {
			return false
		}
	}
	return true
}

func (n *Node) isTyped() bool { return n.Style == Plain && n.Tag() == "" && mayBeTyped(n.Value) }
