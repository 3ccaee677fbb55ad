package relocate

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

// A follower is a word that the scanner does not move, and that moves with a value of the chart all the same, such
// as the default registry in an operator's settings. Pods will pull by it, so it is listed as any reference is.

// mayHaveFollowers reports whether any word that the scanner leaves starts as one of the pending references does.
// It spares most listings the search for values.
func (m *mover) mayHaveFollowers(pending []string) bool {
	starts := map[string]bool{}
	for _, reference := range pending {
		start, _, _ := strings.Cut(imageref.Of(reference).Name(), "/")
		starts[start] = true
	}
	for _, o := range m.first.objects {
		for _, f := range o.fields {
			for _, word := range words(f.wanted) {
				if start, _, _ := strings.Cut(word, "/"); starts[start] && m.goal(o, f, word) != word {
					return true
				}
			}
		}
	}
	return false
}

// addFollowers gives the first render a site for each word that the values have moved, and that has none.
func (m *mover) addFollowers(afterValues *render) {
	for i, o := range m.first.objects {
		for _, f := range o.fields {
			after := afterValues.field(m.first.keys[i], f.pointer)
			if after == nil || after.text == f.text || after.text == f.wanted {
				continue
			}
			before, _ := cutWords(f.text)
			moved, _ := cutWords(after.text)
			for _, word := range words(f.wanted) {
				goal := m.goal(o, f, word)
				isFollower := goal != word && slices.Contains(before, word) && slices.Contains(moved, goal)
				if isFollower && !slices.ContainsFunc(o.sites, func(s *site) bool { return s.field == f && s.reference == word }) {
					o.sites = append(o.sites, &site{field: f, reference: word, mirror: goal, isPartial: !imageref.HasVersion(word)})
				}
			}
		}
	}
}
