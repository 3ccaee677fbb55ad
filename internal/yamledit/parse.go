package yamledit

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"math"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits bound one document. Each must be positive.
type Limits struct {
	// Bytes and Nodes count an alias as all that it stands for.
	Bytes, Nodes int
	Depth        int
}

// DefaultLimits are far above what real manifests need.
func DefaultLimits() Limits { return Limits{Bytes: 32 << 20, Nodes: 2_000_000, Depth: 512} }

// NoLimits is for text that has been checked against limits before.
func NoLimits() Limits {
	return Limits{Bytes: math.MaxInt / 4, Nodes: math.MaxInt / 4, Depth: math.MaxInt / 4}
}

// ParseAll yields, for each document of a stream that is not empty, its root or its *Error.
func ParseAll(stream string, limits Limits) iter.Seq2[*Node, error] {
	return func(yield func(*Node, error) bool) {
		for source := range (Source{Text: stream, Line: 1}).Documents() {
			var root *Node
			document, err := Parse(source, limits)
			if err == nil {
				root = document.Root
			}
			if (root != nil || err != nil) && !yield(root, err) {
				return
			}
		}
	}
}

// Roots returns the root of each document of a stream that is valid and not empty.
func Roots(stream string, limits Limits) []*Node {
	var roots []*Node
	for root, err := range ParseAll(stream, limits) {
		if err == nil {
			roots = append(roots, root)
		}
	}
	return roots
}

// FirstRoot returns the first of Roots, or nil. It is for text that has passed the limits already.
func FirstRoot(stream string) *Node { return cmp.Or(Roots(stream, NoLimits())...) }

// Document is one parsed document.
type Document struct {
	// Root is nil if the document is empty.
	Root *Node
	// AliasedNodes counts the nodes that the aliases stand for.
	AliasedNodes int

	source Source
	limits Limits
	// isJSON keeps every string that is written in double quotes.
	isJSON bool
	// host is the scalar of another document whose value this document is.
	host *Node
	// cuts take the entries that were removed from a mapping out of the source.
	cuts map[*Node][]Edit
	// last is the previous answer of PositionAt.
	last bookmark
	// spelled counts the scalars whose text has been looked up, which is about the number of edits.
	spelled int
	// changed is set by any edit. intricate is set by one whose effect depends
	// on the lines around it; Edits then parses the result to check it.
	changed, intricate bool
}

var jsonStart = regexp.MustCompile(`\A\s*(\[\s*)*(\{\s*["}]|\[\s*")`)

// Parse reads one document. Its error is an *Error.
func Parse(source Source, limits Limits) (*Document, error) {
	return parse(&Document{source: source, limits: limits})
}

// ParseEmbedded reads one document of the text in a scalar. Positions in it
// are those of the scalar's own file.
func (n *Node) ParseEmbedded(source Source) (*Document, error) {
	return parse(&Document{source: source, limits: n.document.limits, host: n})
}

// ParseText returns a document whose root is a scalar that holds the whole source, as it is.
func ParseText(source Source, limits Limits) *Document {
	d := &Document{source: source, limits: limits}
	d.Root = &Node{
		Kind: Scalar, Style: Verbatim, Value: source.Text, document: d, spot: spotAt(0, Position{source.Line, 1}),
		scalar: &scalarText{raw: source.Text, original: source.Text},
	}
	return d
}

func parse(d *Document) (*Document, error) {
	if len(d.source.Text) > min(d.limits.Bytes, math.MaxInt32) {
		return nil, d.errorAt(0, ErrTooLarge)
	}
	if hasMoreNodesThan(d.source.Text, d.limits.Nodes) {
		return nil, d.errorAt(0, ErrTooManyNodes)
	}
	d.isJSON = jsonStart.MatchString(strings.TrimPrefix(d.source.Text, byteOrderMark))
	if root, ok := quickParse(d); ok {
		d.Root = root
		return d, nil
	}
	return parseWithLibrary(d)
}

func parseWithLibrary(d *Document) (*Document, error) {
	if err := d.checkEncoding(); err != nil {
		return nil, err
	}
	text := maskDirective(strings.TrimPrefix(d.source.Text, byteOrderMark))
	if isMarker(firstContentLine(text), "...") {
		return d, nil
	}

	masked := text
	if maskable(text) {
		masked = maskPlaceholders(masked, func(c rune) rune { return maskBase + c })
	}
	root, err := decode(masked)
	// Outside double quotes \/ is no escape, so it is masked only if the parser chokes.
	if err != nil && d.isJSON && maskable(text) {
		masked = maskJSON(masked)
		root, err = decode(masked)
	}
	isMasked := masked != text
	if err != nil && isMasked {
		// What looked like one placeholder may be the text of two scalars.
		if plain, plainErr := decode(text); plainErr == nil {
			root, err, isMasked = plain, nil, false
		}
	}
	if err != nil {
		return nil, d.syntaxError(masked, err)
	}
	if root == nil {
		return d, nil
	}
	d.Root, err = buildTree(d, root, isMasked)
	if err != nil {
		return nil, err
	}
	return d, nil
}

var errSecondDocument = errors.New("found a second document where one should end; lines must end in LF or CRLF")

// decode returns nil for an empty document.
func decode(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, next yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, err
	}
	switch err := decoder.Decode(&next); {
	case err == nil:
		return nil, errSecondDocument
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	root := document.Content[0]
	if root.Kind == yaml.ScalarNode && root.Value == "" && root.Style == 0 {
		return nil, nil
	}
	return root, nil
}
