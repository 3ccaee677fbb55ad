package transform

import (
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// slot is what is known of the place where a value lands.
type slot struct {
	typ *schema.Type
	// isEntry is set in a list, and in a map whose keys are free.
	isEntry bool
	foreign foreign
}

func (at slot) field(key string) slot {
	typ := at.typ.Field(key)
	return slot{typ: typ, isEntry: typ == at.typ.Elem(), foreign: at.foreign}
}

func (at slot) item() slot {
	if at.typ.Kind() != schema.List {
		return slot{isEntry: true, foreign: at.foreign}
	}
	return slot{typ: at.typ.Elem(), isEntry: true, foreign: at.foreign}
}

func holdsPlaceholder(n *yamledit.Node) bool {
	for scalar := range n.Scalars() {
		if placeholder.Present(scalar.Value) {
			return true
		}
	}
	return false
}

// hasWork reports whether substitution or repair could change n.
func (s *scope) hasWork(n *yamledit.Node) bool {
	return s.options.RepairTypes || s.substitutes() && holdsPlaceholder(n)
}

func (s *scope) substituteObject(object *yamledit.Node) {
	if !s.hasWork(object) {
		return
	}
	// The type may itself be a placeholder, and decides all the rest.
	apiVersion, kind := object.Get("apiVersion"), object.Get("kind")
	common := slot{typ: schema.Lookup("", "")}
	for _, n := range []*yamledit.Node{apiVersion, kind} {
		if n != nil {
			s.substitute(n, common.field("kind"))
		}
	}
	s.objectType = kube.TypeOf(object)
	at := slot{typ: s.schemaOf(s.objectType), foreign: foreignOf(object)}
	if object.Kind != yamledit.Mapping {
		s.substitute(object, at)
		return
	}
	s.substituteEntries(object, at, func(value *yamledit.Node) bool { return value == apiVersion || value == kind })
}

func (s *scope) substitute(n *yamledit.Node, at slot) {
	if slices.Contains(s.setAside, n) {
		return
	}
	switch n.Kind {
	case yamledit.Scalar:
		s.substituteScalar(n, at)
	case yamledit.Sequence:
		for _, item := range n.Items() {
			s.substitute(item, at.item())
		}
	case yamledit.Mapping:
		s.substituteEntries(n, at, nil)
	}
}

// substituteEntries passes over the values for which skip, if given, is true.
func (s *scope) substituteEntries(mapping *yamledit.Node, at slot, skip func(value *yamledit.Node) bool) {
	keyChanged := false
	for key, value := range mapping.AllEntries() {
		if key.Kind == yamledit.Scalar && s.substitutes() && placeholder.Present(key.Value) {
			s.substituteScalar(key, slot{foreign: at.foreign})
			keyChanged = true
		}
		if skip == nil || !skip(value) {
			inner := at.field(key.Value)
			if key.IsMergeKey() { // A placeholder that is to give the entries.
				inner = slot{typ: at.typ}
			}
			inner.foreign = at.foreign.enter(mapping, key.Value)
			s.substitute(value, inner)
		}
	}
	if keyChanged {
		s.checkKeys(mapping)
	}
}

// checkKeys reports keys that substitution has made equal.
func (s *scope) checkKeys(mapping *yamledit.Node) {
	seen := map[string]*yamledit.Node{}
	for key := range mapping.AllEntries() {
		first, ok := seen[key.Value]
		if !ok {
			seen[key.Value] = key
		} else if first.Parent() == key.Parent() && first.Original() != key.Original() {
			s.fail(s.place(key), rules.DuplicateKey,
				fmt.Sprintf("this key and the one at line %d both become %s", first.Position().Line, shown(key.Value, s.secrets[key] || s.secrets[first])),
				"give the variables different values, or remove one of the entries")
		}
	}
}

func (s *scope) substituteScalar(n *yamledit.Node, at slot) {
	if !placeholder.Present(n.Value) {
		s.repair(n, at)
		return
	}
	if !s.substitutes() {
		return
	}
	e, ok := s.expand(n, 0, len(n.Value), at.foreign)
	if !ok {
		return
	}
	before := s.beforeChange(n, e)
	if rule, ok := s.assign(n, e, at); ok {
		s.record(n, rule, before, e)
	}
}

// repair quotes a literal that Kubernetes would refuse in a string field.
func (s *scope) repair(n *yamledit.Node, at slot) {
	if !s.options.RepairTypes || !isString(at.typ.Kind()) || n.Style != yamledit.Plain || n.Tag() != "" {
		return
	}
	if read := yamledit.Read(n.Value).Type; read == yamledit.String || read == yamledit.Null {
		return
	}
	change := Change{Place: s.place(n), Rule: ruleRepair, Secret: s.objectType.IsCore("Secret")}
	if !change.Secret {
		change.Before, change.After = n.Value, yamledit.Quote(n.Value)
	}
	n.SetString(n.Value)
	s.note(change)
}

func isString(kind schema.Kind) bool { return kind == schema.String || kind == schema.Base64 }
