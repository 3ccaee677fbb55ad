package transform

import (
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// seal keeps a later pass by Flux from substituting in an object again. field
// is where the annotations are: an object's metadata, or a generator's options.
func (s *scope) seal(n *yamledit.Node, field string, holdsPlaceholder bool) {
	if !s.options.Seal || !holdsPlaceholder || field == "metadata" && n.Get("kind") == nil {
		return
	}
	place := s.place(n)
	if !n.Add([]string{field, "annotations", kube.SubstituteKey}, kube.Disabled) {
		s.fail(place, rules.Seal, "the object cannot be sealed, since "+field+".annotations is not a map", "make it a map")
		return
	}
	s.note(Change{Place: place, Rule: rules.Seal, After: kube.SubstituteKey + ": " + kube.Disabled})
}
