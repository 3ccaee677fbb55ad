package kustomize

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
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

// NewFinder takes a result of Text or TextWithout.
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

// rivals are the scalars of the sources that have one value. They are indexed,
// since a placeholder such as ${ENV} may stand in thousands of places.
type rivals struct {
	all []rival
	// byPath has them by all their steps, and byStep by the first.
	byPath, byStep map[string][]rival
}

type rival struct {
	origin
	steps      []string
	kind, name string
}

func newRival(o origin) rival {
	root := o.node.Root()
	return rival{o, stepsUp(o.node), root.Get("kind").Text(), root.Get("metadata", "name").Text()}
}

func (r rival) path() string { return strings.Join(r.steps, "\x00") }

// step is the same for all indexes.
func (r rival) step() string {
	if len(r.steps) == 0 || isIndex(r.steps[0]) {
		return ""
	}
	return r.steps[0]
}

func newRivals(candidates []origin) *rivals {
	r := &rivals{byPath: map[string][]rival{}, byStep: map[string][]rival{}}
	for _, o := range candidates {
		one := newRival(o)
		r.all = append(r.all, one)
		r.byPath[one.path()] = append(r.byPath[one.path()], one)
		r.byStep[one.step()] = append(r.byStep[one.step()], one)
	}
	return r
}

// likeliest returns the scalars with n's value that stand in the place most like n's, in the order of reading.
func (b *Built) likeliest(n *yamledit.Node) []origin {
	r := b.rivals[n.Value]
	if r == nil {
		candidates := b.candidates(n.Value)
		if len(candidates) < 2 {
			return candidates
		}
		r = newRivals(candidates)
		b.rivals[n.Value] = r
	}

	built := newRival(origin{node: n})
	nearest := r.byPath[built.path()]
	if nearest == nil {
		nearest = r.byStep[built.step()]
	}
	if nearest == nil {
		nearest = r.all
	}
	var best []origin
	bestScore := -1
	for _, other := range nearest {
		score := other.likenessTo(built)
		if score > bestScore {
			best, bestScore = best[:0], score
		}
		if score == bestScore {
			best = append(best, other.origin)
		}
	}
	return best
}

// likenessTo goes by the path first, then by the object's name, then by its kind.
func (r rival) likenessTo(built rival) int {
	score := 8 * commonSteps(r.steps, built.steps)
	if r.name == built.name {
		score += 4
	} else if r.name != "" && strings.Contains(built.name, r.name) { // kustomize adds prefixes and suffixes.
		score += 2
	}
	if r.kind == built.kind {
		score++
	}
	return score
}

// stepsUp returns the keys and indexes from n to its object. In a JSON patch, they go on through the path.
func stepsUp(n *yamledit.Node) []string {
	var steps []string
	for ; n.Parent() != nil; n = n.Parent() {
		switch parent := n.Parent(); {
		case n.Key().Text() == "value" && parent.Get("op") != nil:
			path := kube.PatchPath(parent)
			slices.Reverse(path)
			return append(steps, path...)
		case parent.Kind == yamledit.Sequence:
			steps = append(steps, strconv.Itoa(n.Index()))
		default:
			steps = append(steps, n.Key().Text())
		}
	}
	return steps
}

// commonSteps counts two for each step that agrees. Indexes that differ count one, since patches move items.
func commonSteps(a, b []string) int {
	score := 0
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
			score += 2
		case isIndex(a[i]) && isIndex(b[i]):
			score++
		default:
			return score
		}
	}
	return score
}

func isIndex(step string) bool { return strings.Trim(step, "-0123456789") == "" }
