package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Finder maps positions in a text of a build to the nodes of its objects.
type Finder struct {
	built     *Built
	documents []yamledit.Source
	// nodes has, for a document that was asked about, its scalars in the text and in the object.
	nodes memo.Map[int, [2][]*yamledit.Node]
	// scalar and offset are the last answer. Places come in order, so the next search goes on from there.
	scalar *yamledit.Node
	offset int
}

// NewFinder returns a Finder for a result of Text or TextWithout.
func (b *Built) NewFinder(text string) *Finder {
	return &Finder{built: b, documents: yamledit.Split(text)}
}

// Find returns the node at a place, or nil, and the offset of the place in its value.
func (f *Finder) Find(place transform.Place) (n *yamledit.Node, offset int) {
	index := sort.Search(len(f.documents), func(i int) bool { return f.documents[i].Line > place.Line }) - 1
	if index < 0 || index >= len(f.built.Objects) {
		return nil, 0
	}
	object := f.built.Objects[index]
	nodes := f.nodes.Get(index, func() (nodes [2][]*yamledit.Node) {
		if document, err := yamledit.Parse(f.documents[index], yamledit.NoLimits()); err == nil {
			nodes = [2][]*yamledit.Node{slices.Collect(document.Root.Scalars()), slices.Collect(object.Scalars())}
		}
		return nodes
	})
	compare := func(p yamledit.Position) int { return cmp.Or(p.Line-place.Line, p.Column-place.Column) }
	i := sort.Search(len(nodes[0]), func(i int) bool { return compare(nodes[0][i].Position()) > 0 }) - 1
	if i <= 0 { // The object as a whole.
		return object, WholeNode
	}
	written := nodes[0][i]
	if compare(written.Position()) == 0 {
		return nodes[1][i], WholeNode
	}
	if written != f.scalar || compare(written.PositionAt(f.offset)) > 0 {
		f.scalar, f.offset = written, 0
	}
	for step := range written.Value[f.offset:] {
		if compare(written.PositionAt(f.offset+step)) >= 0 {
			f.offset += step
			return nodes[1][i], f.offset
		}
	}
	return nodes[1][i], WholeNode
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
