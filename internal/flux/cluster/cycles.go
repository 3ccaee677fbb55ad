package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/rules"
)

// These stop Kustomizations that apply renamed copies of themselves.
const (
	maxUnits = 10_000
	maxDepth = 32
)

// addChild queues a Kustomization that parent applies, unless it has been met before.
func (p *pass) addChild(parent *Unit, k *Kustomization) {
	var chain []string
	for ancestor := parent; ancestor != nil && ancestor.kustomization != nil; ancestor = ancestor.parent {
		chain = slices.Insert(chain, 0, ancestor.Folder)
	}
	folder, _ := k.folder()
	switch other := p.byID[k.id()]; {
	case other == parent: // It manages itself, as the one that bootstrap makes does.
	case slices.Contains(chain, folder), len(chain) == maxDepth:
		parent.Faults.Error(k.Place(), rules.FluxKustomization,
			"the Kustomizations apply each other in a cycle: "+strings.Join(append(chain, folder), " → "), "give one of them a path that does not hold the other")
	case other != nil && other.kustomization.spec().String() != k.spec().String():
		parent.Faults.Error(k.Place(), rules.FluxKustomization,
			fmt.Sprintf("%s is also defined, differently, at %s", folder, other.kustomization.Place().Position()), "rename or remove one")
	case other != nil:
	case len(p.units) >= maxUnits:
		parent.Faults.Error(k.Place(), rules.FluxKustomization, fmt.Sprintf("there are more than %d Kustomizations", maxUnits), "start from a deeper folder")
	default:
		p.add(&Unit{kustomization: k, parent: parent})
	}
}

// checkDependencies reports a cycle of dependsOn, in which Flux would wait for ever.
func (p *pass) checkDependencies() {
	done := map[*Unit]bool{}
	var visit func(u *Unit, chain []string)
	visit = func(u *Unit, chain []string) {
		if u == nil || u.kustomization == nil || done[u] {
			return
		}
		k := u.kustomization
		chain = append(slices.Clip(chain), u.Folder)
		for _, item := range k.spec("dependsOn").Items() {
			next := p.byID[k.refers(item)]
			if start := slices.IndexFunc(chain, func(folder string) bool { return next != nil && folder == next.Folder }); start >= 0 {
				u.Faults.Error(k.Place(item.Get("name")), rules.FluxKustomization,
					"the Kustomizations wait for each other in a cycle: "+strings.Join(slices.Concat(chain[start:], chain[start:start+1]), " → "), "remove one dependsOn")
			} else {
				visit(next, chain)
			}
		}
		done[u] = true
	}
	for _, u := range p.units {
		visit(u, nil)
	}
}
