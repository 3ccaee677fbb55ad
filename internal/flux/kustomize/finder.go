package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Finder maps positions in a text of a build to the nodes of its objects.
type Finder struct {
	built     *Built
	documents []yamledit.Source
	// nodes has, for a document that was asked about, its nodes in the text and in the object.
	nodes map[int][2][]*yamledit.Node
	// offsets has the placeholders of each scalar that was asked about.
	offsets map[*yamledit.Node]map[yamledit.Position]int
}

// NewFinder returns a Finder for a result of Text or TextWithout.
func (b *Built) NewFinder(text string) *Finder {
	return &Finder{
		built: b, documents: yamledit.Split(text),
		nodes: map[int][2][]*yamledit.Node{}, offsets: map[*yamledit.Node]map[yamledit.Position]int{},
	}
}

// Find returns the node at a place, or nil, and the offset of the place in its value.
func (f *Finder) Find(place transform.Place) (n *yamledit.Node, offset int) {
	index := sort.Search(len(f.documents), func(i int) bool { return f.documents[i].Line > place.Line }) - 1
	if index < 0 || index >= len(f.built.Objects) {
		return nil, 0
	}
	nodes, ok := f.nodes[index]
	if !ok {
		document, err := yamledit.Parse(f.documents[index], yamledit.NoLimits())
		if err != nil {
			return nil, 0
		}
		nodes = [2][]*yamledit.Node{slices.Collect(document.Root.Scalars()), slices.Collect(f.built.Objects[index].Scalars())}
		f.nodes[index] = nodes
	}

	at := yamledit.Position{Line: place.Line, Column: place.Column}
	isAfter := func(p yamledit.Position) bool { return cmp.Or(p.Line-at.Line, p.Column-at.Column) > 0 }
	i := sort.Search(len(nodes[0]), func(i int) bool { return isAfter(nodes[0][i].Position()) }) - 1
	if i <= 0 { // The object as a whole.
		return f.built.Objects[index], WholeNode
	}
	written := nodes[0][i]
	if at == written.Position() {
		return nodes[1][i], WholeNode
	}
	if f.offsets[written] == nil {
		f.offsets[written] = map[yamledit.Position]int{}
		for _, offset := range placeholderOffsets(written.Value) {
			f.offsets[written][written.PositionAt(offset)] = offset
		}
	}
	if offset, ok := f.offsets[written][at]; ok {
		return nodes[1][i], offset
	}
	return nodes[1][i], lineOffset(written, at)
}

// lineOffset returns the offset in a block scalar's value of the first visible character on a line.
func lineOffset(block *yamledit.Node, at yamledit.Position) int {
	offset, number := 0, block.Position().Line
	for line := range strings.Lines(block.Value) {
		number++
		if number == at.Line {
			return offset + len(line) - len(strings.TrimLeft(line, " "))
		}
		offset += len(line)
	}
	return WholeNode
}

func placeholderOffsets(text string) []int {
	var offsets []int
	for at := 0; ; at += len("${") {
		next := strings.Index(text[at:], "${")
		if next < 0 {
			return offsets
		}
		at += next
		offsets = append(offsets, at)
	}
}

// likeliest returns the scalars of the sources that have n's value and stand in the place most like n's, in the order of reading.
func (b *Built) likeliest(n *yamledit.Node) []origin {
	byPlace := b.byValue.Get(n.Value, func() map[string][]origin { // A placeholder such as ${ENV} may stand in thousands of places.
		byPlace := map[string][]origin{}
		for _, o := range b.candidates(n.Value) {
			for _, place := range placesOf(o.node) {
				byPlace[place] = append(byPlace[place], o)
			}
		}
		return byPlace
	})
	for _, place := range placesOf(n) {
		// kustomize adds prefixes and suffixes to a name.
		named := slices.DeleteFunc(slices.Clone(byPlace[place]), func(o origin) bool {
			return nameOf(o.node) == "" || !strings.Contains(nameOf(n), nameOf(o.node))
		})
		if len(named) > 0 {
			return named
		}
		if byPlace[place] != nil {
			return byPlace[place]
		}
	}
	return nil
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// placesOf describes where a scalar stands, from the most exact description to the least. Patches move the items of lists.
func placesOf(n *yamledit.Node) []string {
	kind, path := n.Root().Get("kind").Text(), n.Path(n.Root())
	return []string{kind + "/" + nameOf(n) + " " + path, kind + " " + path, "path " + listIndex.ReplaceAllString(path, ""), "key " + n.Key().Text(), ""}
}

// nameOf returns the name of the object that n is in.
func nameOf(n *yamledit.Node) string { return n.Root().Get("metadata", "name").Text() }
