package build

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// trace finds the source of each scalar that holds a placeholder.
func (b *Built) trace(buildMarked func(*marks) []*yamledit.Node, faults *fault.List) {
	m := &marks{numbers: map[key]int{}}
	var doubtful []*yamledit.Node
	candidatesByValue := map[string][]origin{}
	for _, object := range b.Objects {
		for n := range object.Scalars() {
			if !strings.Contains(n.Value, "${") {
				continue
			}
			candidates, known := candidatesByValue[n.Value]
			if !known {
				candidates = b.candidates(n.Value)
				candidatesByValue[n.Value] = candidates
			}
			switch {
			case len(candidates) == 1:
				b.origins[n] = candidates[0]
			case len(candidates) > 1:
				doubtful = append(doubtful, n)
				if !known && slices.ContainsFunc(candidates, candidates[0].isSpelledOtherwise) {
					m.add(candidates...)
				}
			}
		}
	}
	if len(m.origins) > 0 {
		if marked := buildMarked(m); len(marked) == len(b.Objects) {
			for i, object := range b.Objects {
				m.read(object, marked[i], b.origins)
			}
		}
	}
	for _, n := range doubtful {
		if _, known := b.origins[n]; !known {
			b.guess(n, candidatesByValue[n.Value], faults)
		}
	}
}

// guess takes the likeliest source, and warns if an equally likely one is spelled otherwise.
func (b *Built) guess(n *yamledit.Node, candidates []origin, faults *fault.List) {
	best := likeliest(n, candidates)
	chosen := best[len(best)-1]
	b.origins[n] = chosen
	// A name is a string however it is spelled.
	if i := slices.IndexFunc(best, chosen.isSpelledOtherwise); i >= 0 && n.Key().Text() != "name" && n.Key().Text() != "namespace" {
		faults.Warn(chosen.source.place(chosen.node.Position()), ruleBuild,
			"the quotes of this placeholder are used, though the value may come from "+best[i].source.place(best[i].node.Position()).Position(),
			"spell both alike")
	}
}

func (o origin) isSpelledOtherwise(other origin) bool {
	return o.node.Tag() != other.node.Tag() || o.node.Style != other.node.Style
}

func (b *Built) candidates(value string) []origin {
	var all []origin
	for _, s := range b.sources {
		all = append(all, s.find(value)...)
	}
	return all
}

// likeliest returns the candidates that stand in the place most like n's, in the order of reading.
func likeliest(n *yamledit.Node, candidates []origin) []origin {
	var best []origin
	bestScore, want := -1, stepsUp(n)
	for _, o := range candidates {
		score := 8 * likeness(want, stepsUp(o.node))
		source, built := o.node.Root(), n.Root()
		if kind := source.Get("kind").Text(); kind == built.Get("kind").Text() {
			score++
		}
		// kustomize adds prefixes and suffixes.
		if name, builtName := source.Get("metadata", "name").Text(), built.Get("metadata", "name").Text(); name == builtName {
			score += 4
		} else if name != "" && strings.Contains(builtName, name) {
			score += 2
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, o)
		}
	}
	return best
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

// likeness counts the steps that agree. Indexes that differ count half, since patches move items.
func likeness(a, b []string) int {
	score := 0
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
			score += 2
		case strings.Trim(a[i]+b[i], "-0123456789") == "":
			score++
		default:
			return score
		}
	}
	return score
}
