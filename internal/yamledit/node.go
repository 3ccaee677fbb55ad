package yamledit

import (
	"iter"
	"slices"
	"strconv"

	"github.com/flux-transform/flux-transform/internal/placeholder"
)

// Kind tells scalars, mappings and sequences apart.
type Kind uint8

// The kinds of node.
const (
	Scalar Kind = iota + 1
	Mapping
	Sequence
)

// Style is how a scalar is written.
type Style uint8

// The styles of scalar.
const (
	Plain Style = iota
	Quoted
	Block
	// Verbatim is the one scalar of a document that is not YAML.
	Verbatim
)

// Node is a value at one place of a document. Its fields are for reading; its
// methods change it. The methods that read accept a nil *Node, as a missing value.
type Node struct {
	Value string
	// Content holds a sequence's items, or a mapping's keys and values in turn.
	Content []*Node
	Kind    Kind
	Style   Style

	inFlow, isFlow bool
	// isNew marks a node that has no source text.
	isNew bool
	// isReplaced marks a node whose source text is a scalar, and which is now a collection.
	isReplaced bool
	// isSorted marks a key from AddSorted.
	isSorted bool

	document *Document
	parent   *Node
	rare     *rare
	scalar   *scalarText
	spot
	index int32
}

// rare is what few nodes have, kept apart to keep the others small.
type rare struct {
	tag   string
	alias *alias
}

func (n *Node) setRare(tag string, a *alias) {
	n.rare = nil
	if tag != "" || a != nil {
		n.rare = &rare{tag, a}
	}
}

// Tag returns the node's tag, if the source has one.
func (n *Node) Tag() string {
	if n.rare == nil {
		return ""
	}
	return n.rare.tag
}

func (n *Node) alias() *alias {
	if n.rare == nil {
		return nil
	}
	return n.rare.alias
}

// alias is set on the copy that stands where the source has *name.
type alias struct {
	anchor     *Node
	start, end int
}

func (n *Node) adopt(child *Node) {
	child.parent, child.index = n, int32(len(n.Content))
	n.Content = append(n.Content, child)
}

// Is reports whether n exists and is of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Text returns a scalar's value, and "" for null and anything else.
func (n *Node) Text() string {
	if !n.Is(Scalar) || n.IsNull() && !n.IsKey() {
		return ""
	}
	return n.Value
}

// IsNull reports whether n is missing or null.
func (n *Node) IsNull() bool {
	return n == nil || n.Kind == Scalar && n.Style == Plain && n.Tag() == "" && isNull(n.Value)
}

// Items returns a sequence's items, and nil for anything else.
func (n *Node) Items() []*Node {
	if !n.Is(Sequence) {
		return nil
	}
	return n.Content
}

// AllEntries is like Entries, but also yields the merged entries that are overridden. A change must reach those too.
func (n *Node) AllEntries() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) { n.entries(yield) }
}

func (n *Node) entries(yield func(key, value *Node) bool) bool {
	if !n.Is(Mapping) {
		return true
	}
	var merged []*Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch {
		case key.IsMergeKey() && value.Kind == Mapping:
			merged = append(merged, value)
		case key.IsMergeKey() && value.Kind == Sequence:
			merged = append(merged, value.Content...)
		case !yield(key, value):
			return false
		}
	}
	for _, mapping := range merged {
		if !mapping.entries(yield) {
			return false
		}
	}
	return true
}

// Entries yields a mapping's keys and values: first its own, then the others that its merge keys bring in.
func (n *Node) Entries() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		var seen map[string]bool
		if n.Is(Mapping) && slices.ContainsFunc(n.Content, (*Node).IsMergeKey) {
			seen = map[string]bool{}
		}
		n.entries(func(key, value *Node) bool {
			if key.parent != n && seen[key.Value] {
				return true
			}
			if seen != nil {
				seen[key.Value] = true
			}
			return yield(key, value)
		})
	}
}

// IsMergeKey reports whether n is the key <<.
func (n *Node) IsMergeKey() bool { return n.Value == "<<" && n.Style == Plain }

// Get follows keys through mappings, and returns nil if one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, name := range keys {
		var found *Node
		for key, value := range n.AllEntries() {
			if key.Value == name {
				found = value
				break
			}
		}
		n = found
	}
	return n
}

// Follow goes down through keys and list indexes as far as they lead. It returns the last node, and the steps that are left.
func (n *Node) Follow(steps []string) (last *Node, rest []string) {
	for i, step := range steps {
		next := n.Get(step)
		if index, err := strconv.Atoi(step); err == nil && 0 <= index && index < len(n.Items()) {
			next = n.Content[index]
		}
		if next == nil {
			return n, steps[i:]
		}
		n = next
	}
	return n, nil
}

// Scalars yields every scalar at or below n, keys too.
func (n *Node) Scalars() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.scalars(yield) }
}

// HoldsPlaceholder reports whether a scalar at or below n has a placeholder.
func (n *Node) HoldsPlaceholder() bool {
	for scalar := range n.Scalars() {
		if placeholder.Present(scalar.Value) {
			return true
		}
	}
	return false
}

func (n *Node) scalars(yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	for _, child := range n.Content {
		if !child.scalars(yield) {
			return false
		}
	}
	return n.Kind != Scalar || yield(n)
}

// Parent returns the collection that holds n, or nil for the root.
func (n *Node) Parent() *Node {
	if n == nil {
		return nil
	}
	return n.parent
}

// Root returns the root of the document that n is in.
func (n *Node) Root() *Node { return n.document.Root }

// Enclosing is Parent, but leads on from the root of an embedded document to its host.
func (n *Node) Enclosing() *Node {
	if n.parent == nil {
		return n.document.host
	}
	return n.parent
}

// Key returns the key of which n is the value, or nil.
func (n *Node) Key() *Node {
	if !n.Parent().Is(Mapping) || n.IsKey() {
		return nil
	}
	return n.parent.Content[n.index-1]
}

// Beside returns the value that belongs to the key n.
func (n *Node) Beside() *Node { return n.parent.Content[n.index+1] }

// Index returns the place of n in its parent's Content.
func (n *Node) Index() int { return int(n.index) }

// IsKey reports whether n is a key of a mapping.
func (n *Node) IsKey() bool { return n.Parent().Is(Mapping) && n.index%2 == 0 }

// Offset returns where n starts in its stream, in bytes.
func (n *Node) Offset() int { return n.document.source.Offset + n.offset() }

// Original returns a scalar's value as it was before any change, and "" for anything else.
func (n *Node) Original() string {
	if n != nil && n.scalar != nil {
		return n.scalar.original
	}
	return n.Text()
}
