package walk

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// providers returns false if the task is to wait, or if the inputs are not at hand.
func (v *view) providers() (providers []generate.Provider, ok bool) {
	set := v.Object
	if inline := set.Spec("inputs").Items(); inline != nil {
		providers = append(providers, generate.Provider{Ref: set.Ref(), Sets: inline})
	}
	v.isSecret = set.holdsSecret(set.Spec())
	for _, entry := range set.Spec("inputsFrom").Items() {
		found := v.providersFor(entry)
		if v.waits() {
			return nil, false
		}
		if len(found) == 0 {
			v.skip(entry, "no ResourceSetInputProvider that it takes inputs from is in Git", "pass it as the cluster has it, with %s", advice.Option("objects", "FILE"))
			return nil, false
		}
		for _, o := range found {
			p := generate.Provider{Ref: o.Ref(), Sets: o.Node.Get("status", "exportedInputs").Items()}
			switch kind := o.Spec("type").Text(); {
			case slices.ContainsFunc(providers, func(other generate.Provider) bool { return other.Ref == p.Ref }):
				continue
			case kind == "Static":
				p.Sets = []*yamledit.Node{o.Spec("defaultValues")}
			case o.Node.Get("status").IsNull():
				v.skip(entry, fmt.Sprintf("the inputs of %s come from outside Git (%s)", phrase(o.Ref()), kind),
					"pass the provider with its status, from kubectl get -o yaml, with %s", advice.Option("objects", "FILE"))
				return nil, false
			}
			v.isSecret, v.isPending = v.isSecret || o.holdsSecret(o.Spec()), v.isPending || o.isPending
			providers = append(providers, p)
		}
	}
	return providers, true
}

// providersFor returns the providers that an entry of inputsFrom names or selects. One that was saved from a cluster has its status.
func (v *view) providersFor(entry *yamledit.Node) []*Object {
	namespace, byName := v.Object.key.Namespace, map[string]*Object{}
	if name := entry.Get("name").Text(); name != "" {
		byName[name] = v.need(v.here(named(providerKind, namespace, name)))
	} else {
		for _, o := range v.list(v.here(named(providerKind, namespace, ""))) {
			byName[o.key.Name] = o
		}
	}
	for _, node := range v.walk.Saved.Nodes() {
		ref := refTo(node)
		_, isAsked := byName[ref.Name]
		if ref == named(providerKind, namespace, ref.Name) && (isAsked || entry.Get("name") == nil) && (byName[ref.Name] == nil || byName[ref.Name].Spec("type").Text() != "Static") {
			byName[ref.Name] = &Object{Node: node, key: v.here(ref)}
		}
	}
	var found []*Object
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if o := byName[name]; o != nil && generate.Selects(entry.Get("selector"), o.Node.Get("metadata", "labels")) {
			found = append(found, o)
		}
	}
	return found
}
