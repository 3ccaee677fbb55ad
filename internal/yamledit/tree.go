package yamledit

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	errRecursiveAlias = errors.New("the alias refers to a node that contains it")
	errStrayEscape    = errors.New("the document has JSON's escapes both in and outside double quotes; put this value in double quotes")
)

// builder turns the parser's nodes into Nodes.
type builder struct {
	document *Document
	cursor   *cursor
	isMasked bool
	anchors  map[*yaml.Node]*Node
	sizes    map[*yaml.Node]measurement
	// free holds the nodes not yet used, which are allocated together.
	free []Node
}

// measurement counts the nodes of a tree, the bytes of their values, and its levels.
type measurement struct{ nodes, bytes, depth int }

func buildTree(d *Document, root *yaml.Node, isMasked bool) (*Node, error) {
	b := builder{
		document: d, cursor: newCursor(d.source.Text), isMasked: isMasked,
		anchors: map[*yaml.Node]*Node{}, sizes: map[*yaml.Node]measurement{},
	}
	total, err := b.measure(root, 1)
	if err != nil {
		return nil, err
	}
	b.free = make([]Node, total.nodes)
	return b.convert(root, false), nil
}

// measure restores the masked characters, and checks the limits before any alias is expanded.
func (b *builder) measure(source *yaml.Node, depth int) (measurement, error) {
	fail := func(cause error) (measurement, error) {
		return measurement{}, b.document.errorAt(b.cursor.seek(source.Line, source.Column), cause)
	}
	if b.isMasked {
		if source.Style&yaml.DoubleQuotedStyle == 0 && strings.Contains(source.Value, filler) {
			return fail(errStrayEscape)
		}
		source.Value = unmask(source.Value)
	}
	total := measurement{1, len(source.Value), 1}
	if source.Kind == yaml.AliasNode {
		var complete bool
		total, complete = b.sizes[source.Alias]
		if !complete {
			return fail(errRecursiveAlias)
		}
		b.document.AliasedNodes += total.nodes
	}
	if depth+total.depth-1 > b.document.limits.Depth {
		return fail(ErrTooDeep)
	}
	for _, child := range source.Content {
		inner, err := b.measure(child, depth+1)
		if err != nil {
			return measurement{}, err
		}
		total = measurement{total.nodes + inner.nodes, total.bytes + inner.bytes, max(total.depth, inner.depth+1)}
		if total.nodes > b.document.limits.Nodes {
			return fail(ErrTooManyNodes)
		}
		if total.bytes > b.document.limits.Bytes {
			return fail(ErrTooLarge)
		}
	}
	if source.Anchor != "" {
		b.sizes[source] = total
	}
	return total, nil
}

func (b *builder) allocate() *Node {
	n := &b.free[0]
	b.free = b.free[1:]
	return n
}

func (b *builder) convert(source *yaml.Node, inFlow bool) *Node {
	offset := b.cursor.seek(source.Line, source.Column)
	if source.Kind == yaml.AliasNode {
		anchor := b.anchors[source.Alias]
		n := b.copy(anchor)
		n.setRare(n.Tag(), &alias{anchor: anchor, start: offset, end: offset + len("*") + len(source.Value)})
		return n
	}

	n := b.allocate()
	position := Position{b.cursor.shown.Line + b.document.source.Line - 1, b.cursor.shown.Column}
	*n = Node{document: b.document, spot: spotAt(offset, position), inFlow: inFlow}
	if source.Anchor != "" {
		b.anchors[source] = n
	}
	if source.Style&yaml.TaggedStyle != 0 {
		n.setRare(source.Tag, nil)
	}
	if source.Kind == yaml.ScalarNode {
		n.Kind, n.Value, n.Style = Scalar, source.Value, styleOf(source)
		return n
	}

	n.Kind = Sequence
	if source.Kind == yaml.MappingNode {
		n.Kind = Mapping
	}
	n.isFlow = inFlow || source.Style&yaml.FlowStyle != 0
	n.Content = make([]*Node, 0, len(source.Content))
	for _, child := range source.Content {
		n.adopt(b.convert(child, n.isFlow))
	}
	return n
}

func (b *builder) copy(original *Node) *Node {
	n := b.allocate()
	*n = *original
	n.Content = nil
	n.setRare(n.Tag(), nil)
	for _, child := range original.Content {
		n.adopt(b.copy(child))
	}
	return n
}

func styleOf(scalar *yaml.Node) Style {
	switch {
	case scalar.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return Block
	case scalar.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return Quoted
	default:
		return Plain
	}
}
