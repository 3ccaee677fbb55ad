package kustomize

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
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
			b.guess(n, faults)
		}
	}
}

// guess takes the likeliest source, and warns if an equally likely one is spelled otherwise.
func (b *Built) guess(n *yamledit.Node, faults *fault.List) {
	best := b.likeliest(n)
	chosen := best[len(best)-1]
	b.origins[n] = chosen
	// A name is a string however it is spelled.
	if i := slices.IndexFunc(best, chosen.isSpelledOtherwise); i >= 0 && n.Key().Text() != "name" && n.Key().Text() != "namespace" {
		faults.Warn(chosen.input.place(chosen.node.Position()), rules.Kustomize,
			"the quotes of this placeholder are used, though the value may come from "+best[i].input.place(best[i].node.Position()).Position(),
			"spell both alike")
	}
}

func (o origin) isSpelledOtherwise(other origin) bool {
	return o.node.Tag() != other.node.Tag() || o.node.Style != other.node.Style
}

func (b *Built) candidates(value string) []origin {
	var all []origin
	for _, s := range b.inputs {
		all = append(all, s.find(value)...)
	}
	return all
}
