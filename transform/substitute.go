package transform

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// substituter walks a tree. It has each scalar with a placeholder expanded, and typed by its slot.
type substituter struct {
	*recorder
	expander           *expander
	typist             typist
	schemaOf           schemaLookup
	values             *valuesIndex
	isOn, repairsTypes bool
	// skipped are nodes that the walk passes over.
	skipped []*yamledit.Node
	// valuesSlots has the nodes of the present object that hold Helm values.
	valuesSlots map[*yamledit.Node]slot
}

// without returns a substituter that passes over some nodes.
func (s *substituter) without(nodes ...*yamledit.Node) *substituter {
	narrowed := *s
	narrowed.skipped = nodes
	return &narrowed
}

// hasWork reports whether substitution or repair could change n.
func (s *substituter) hasWork(n *yamledit.Node) bool {
	return s.repairsTypes || s.isOn && n.HoldsPlaceholder()
}

func (s *substituter) substituteObject(object *yamledit.Node) {
	if !s.hasWork(object) {
		return
	}
	s.enterValues(object)
	// The type may itself be a placeholder, and decides all the rest.
	apiVersion, kind := object.Get("apiVersion"), object.Get("kind")
	s.substitute(apiVersion, stringSlot())
	s.substitute(kind, stringSlot())
	s.objectType = kube.TypeOf(object)
	s.without(apiVersion, kind).substitute(object, slot{typ: s.schemaOf(s.objectType), foreign: foreignOf(object)})
}

// substitutePatch types a strategic merge or JSON patch as a part of its target.
func (s *substituter) substitutePatch(root *yamledit.Node, target kube.Type, at slot) {
	at.typ = cmp.Or(s.schemaOf(target), schema.Lookup("", ""))
	if !at.isPassedOn { // Else it lies in an object, which has been entered.
		at.foreign = foreignOf(root)
		s.enterValues(root)
	}
	if !kube.IsJSONPatch(root) {
		s.substitute(root, at)
		return
	}
	for _, operation := range root.Items() {
		for key, value := range operation.AllEntries() {
			if key.Value != "value" {
				s.substitute(value, stringSlot())
			}
		}
		s.substitute(operation.Get("value"), at.follow(kube.PatchPath(operation)))
	}
}

func (s *substituter) substitute(n *yamledit.Node, at slot) {
	if n == nil || slices.Contains(s.skipped, n) {
		return
	}
	switch values, holdsValues := s.valuesSlots[n]; {
	case holdsValues && !values.inText:
		at.typ = values.typ
	// The release that reads a ConfigMap of a patch or a template is not known here, so Flux's default for valuesKey counts.
	case holdsValues, (kube.IsPatchText(n) || at.isPassedOn && n.Key().Text() == kube.DefaultValuesKey) && s.hasWork(n):
		if documents := parseYAMLText(n, 0); documents != nil {
			s.substituteYAML(n, documents, slot{typ: values.typ, isPassedOn: !holdsValues, foreign: at.foreign})
			return
		}
	}
	switch n.Kind {
	case yamledit.Scalar:
		s.substituteScalar(n, at)
	case yamledit.Sequence:
		for _, item := range n.Items() {
			s.substitute(item, at.item())
		}
	case yamledit.Mapping:
		if s.objectType.Kind == "ResourceSet" && n.Parent().Key().Text() == "resources" && kube.TypeOf(n).Complete() {
			at.typ, at.isPassedOn = s.schemaOf(kube.TypeOf(n)), true
		}
		s.substituteEntries(n, at)
	}
}

func (s *substituter) substituteEntries(mapping *yamledit.Node, at slot) {
	keyChanged := false
	for key, value := range mapping.AllEntries() {
		if key.Kind == yamledit.Scalar && s.isOn && placeholder.Present(key.Value) {
			s.substituteScalar(key, at.with(nil, false))
			keyChanged = true
		}
		inner := at.field(key.Value)
		if key.IsMergeKey() { // In <<: ${X}, the value gives entries of this very mapping.
			inner = at.with(at.typ, false)
		}
		inner.foreign = at.foreign.enter(mapping, key.Value)
		s.substitute(value, inner)
	}
	if keyChanged {
		s.checkKeys(mapping)
	}
}

// checkKeys reports keys that substitution has made equal.
func (s *substituter) checkKeys(mapping *yamledit.Node) {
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

func (s *substituter) substituteScalar(n *yamledit.Node, at slot) {
	if !placeholder.Present(n.Value) {
		s.repair(n, at)
		return
	}
	if !s.isOn {
		return
	}
	e, ok := s.expander.expand(n, 0, len(n.Value), at.foreign)
	if !ok {
		return
	}
	before := s.beforeChange(n, e)
	if rule, ok := s.typist.assign(n, e, at); ok {
		s.record(n, rule, before, e)
	}
}

// repair quotes a literal that Kubernetes would refuse in a string field.
func (s *substituter) repair(n *yamledit.Node, at slot) {
	if !s.repairsTypes || !isString(at.typ.Kind()) || n.Style != yamledit.Plain || n.Tag() != "" {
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
