package yamledit

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxQuickDepth keeps well clear of the library's own limit on nesting.
const maxQuickDepth = 1000

// quickParser reads the YAML that nearly all manifests are written in, several
// times faster than the library and in a fraction of its memory: maps, lists
// and scalars in any style, without anchors or tags.
//
// It reports no errors. On any other YAML, valid or not, a method returns nil and the
// library reads the document. FuzzQuickParse checks that both give the same tree.
type quickParser struct {
	document *Document
	// text is the source with its placeholders masked, byte for byte.
	text          string
	at, lineStart int
	// indent is the column of at, from 0, once a line has been entered. At the end it is -1.
	indent int
	// position is the line and column of the offset in located.
	position Position
	located  int

	nodes, depth int
	free         []Node
	// open holds the children of the collections that are being read.
	open []*Node
	// buffer is used again for each block scalar.
	buffer []byte
}

// quickParse returns false if the library must read the document. The root of an empty one is nil.
func quickParse(d *Document) (root *Node, ok bool) {
	text := d.source.Text
	if !isOrdinaryText(text) || !maskable(text) {
		return nil, false
	}
	p := &quickParser{
		document: d, text: maskPlaceholders(text, func(rune) rune { return 'x' }), position: Position{d.source.Line, 1},
	}
	p.enterLine()
	if p.indent == 0 && isMarker(p.rest(), "---") {
		p.at += len("---")
		if !p.endLine() {
			return nil, false
		}
	}
	if p.indent < 0 {
		return nil, true
	}
	root = p.block(-1)
	if root.Is(Scalar) || p.indent >= 0 || p.nodes > d.limits.Nodes {
		return nil, false
	}
	return root, root != nil
}

// isOrdinaryText reports whether text is printable, with LF or CRLF as its only line ends.
func isOrdinaryText(text string) bool {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c-' ' < 0x7f-' ', c == '\n', c == '\t', c == '\r' && strings.HasPrefix(text[i:], "\r\n"):
		default:
			char, size := utf8.DecodeRuneInString(text[i:])
			if size == 1 || !isPrintable(char) {
				return false
			}
			i += size - 1
		}
	}
	return true
}

// block reads what starts a line or follows a dash. parent is the indentation of the collection that holds it.
func (p *quickParser) block(parent int) *Node {
	indent := p.at - p.lineStart
	switch {
	case p.atDash():
		return p.collection(Sequence, func() bool { return p.items(indent) })
	case p.atKey():
		return p.collection(Mapping, func() bool { return p.entries(indent) })
	default:
		return p.leaf(parent)
	}
}

func (p *quickParser) items(indent int) bool {
	for {
		p.at++
		if !p.add(p.value(indent, Sequence)) {
			return false
		}
		if p.indent != indent || !p.atDash() {
			return p.indent <= indent
		}
	}
}

func (p *quickParser) entries(indent int) bool {
	for p.add(p.key(false)) && p.add(p.value(indent, Mapping)) {
		if p.indent != indent {
			return p.indent < indent
		}
	}
	return false
}

// value reads what follows a dash or a colon, and enters the line after it.
func (p *quickParser) value(indent int, in Kind) *Node {
	start := spotAt(p.at, p.locate())
	isBelow := p.endLine()
	switch {
	case !isBelow && in == Mapping:
		return p.leaf(indent)
	case !isBelow, p.indent > indent, p.indent == indent && in == Mapping && p.atDash():
		return p.block(indent)
	}
	null := p.node(Scalar)
	null.spot = start
	return null
}

// leaf reads a scalar or brackets, and enters the line after it.
func (p *quickParser) leaf(parent int) *Node {
	var n *Node
	switch p.peek() {
	case '|', '>':
		return p.blockScalar(parent)
	case '[', '{':
		n = p.flow()
	default:
		n = p.scalar(false)
		if n != nil && n.Style == Plain {
			p.continuePlain(n, parent)
		}
	}
	if n == nil || !p.endLine() {
		return nil
	}
	return n
}

// flow reads a scalar inside brackets, or the brackets.
func (p *quickParser) flow() *Node {
	kind, closing := Sequence, byte(']')
	if p.peek() == '{' {
		kind, closing = Mapping, '}'
	} else if p.peek() != '[' {
		return p.scalar(true)
	}
	n := p.collection(kind, func() bool {
		for p.at++; p.skipBlank() != closing; p.at++ {
			if kind == Mapping && !p.add(p.key(true)) {
				return false
			}
			p.skipBlank()
			if !p.add(p.flow()) {
				return false
			}
			if p.skipBlank() != ',' {
				break
			}
		}
		return p.peek() == closing
	})
	if n == nil {
		return nil
	}
	p.at++
	n.isFlow = true
	for _, child := range n.Content {
		child.inFlow = true
	}
	return n
}

// collection gives a new node the children that read adds.
func (p *quickParser) collection(kind Kind, read func() bool) *Node {
	n, first := p.node(kind), len(p.open)
	p.depth++
	if p.depth >= min(p.document.limits.Depth, maxQuickDepth) || !read() {
		return nil
	}
	p.depth--
	n.Content, p.open = slices.Clone(p.open[first:]), p.open[:first]
	for i, child := range n.Content {
		child.parent, child.index = n, int32(i)
	}
	return n
}

func (p *quickParser) add(child *Node) bool {
	p.open = append(p.open, child)
	return child != nil && p.nodes <= p.document.limits.Nodes
}

func (p *quickParser) node(kind Kind) *Node {
	if len(p.free) == 0 {
		// Nodes are allocated in batches, sized by the text that is left.
		const bytesPerNode, maxBatch = 24, 128
		p.free = make([]Node, min(4+(len(p.text)-p.at)/bytesPerNode, maxBatch))
	}
	n := &p.free[0]
	p.free, p.nodes = p.free[1:], p.nodes+1
	n.Kind, n.document, n.spot = kind, p.document, spotAt(p.at, p.locate())
	return n
}
