package proof

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// A patch may give a Flux Kustomization edits that its file does not show. So one that
// comes out of a build otherwise than it was written has a trial as it came out.

// tryWithChildren fills in a trial's verdict, and returns it with the trials of what its build has changed.
func (p *prover) tryWithChildren(ctx context.Context, parent *trial) []*trial {
	trials, seen := []*trial{parent}, map[string]bool{}
	for i := 0; i < len(trials) && ctx.Err() == nil; i++ {
		t := trials[i]
		t.verdict = p.try(ctx, t.target)
		for _, child := range t.children {
			if key := p.signature(child); !seen[key] && !p.writtenSignatures()[key] {
				seen[key] = true
				trials = append(trials, newChildTrial(t, child, p.edits(child)))
			}
		}
		t.children = nil // They hold on to the builds.
	}
	return trials
}

// newChildTrial leaves out the child's own edits, which have no lines. Those of its parent stand for them.
func newChildTrial(parent *trial, child *target, edits []*edit) *trial {
	return &trial{target: child, edits: slices.Concat(parent.edits, edits[len(child.own):]), isChild: true}
}

func (p *prover) childrenOf(ctx context.Context, parent *target, original, rendered *kustomize.Built) (children []*target) {
	unmirrored := sync.OnceValue(func() *kustomize.Built {
		built, _ := p.build(ctx, parent, p.unmirrored())
		return built
	})
	for i, object := range fluxKustomizationsOf(original) {
		child := p.fluxTarget(parent.file, object.Get("spec"))
		if child == nil || child.isForeign {
			continue
		}
		child.flux = func(v version) *kustomize.Flux {
			built := original
			if v == p.rendered {
				built = rendered
			} else if v != p.original {
				built = unmirrored()
			}
			objects := fluxKustomizationsOf(built)
			if i >= len(objects) {
				return nil
			}
			return &kustomize.Flux{Object: objects[i], Locate: func(n *yamledit.Node) transform.Place { return built.Locate(n, kustomize.WholeNode) }}
		}
		children = append(children, child)
	}
	return children
}

func fluxKustomizationsOf(built *kustomize.Built) []*yamledit.Node {
	if built == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(built.Objects), func(object *yamledit.Node) bool { return !kube.TypeOf(object).IsFluxKustomization() })
}

// signature is equal for Flux Kustomizations that do the same to the images of one folder, both before and after render.
func (p *prover) signature(t *target) string {
	parts := [][]string{{t.dir}}
	for _, v := range []version{p.original, p.rendered} {
		flux := t.flux(v)
		if flux == nil {
			continue
		}
		var values []string
		for _, field := range []string{"images", "patches", "components"} {
			for n := range flux.Object.Get("spec", field).Scalars() {
				values = append(values, n.Path(flux.Object)+"="+n.Value)
			}
		}
		slices.Sort(values) // A build sorts the keys.
		parts = append(parts, values)
	}
	return fmt.Sprintf("%q", parts)
}

func (p *prover) signaturesOfTargets() map[string]bool {
	signatures := map[string]bool{}
	for _, t := range p.targets {
		if t.flux != nil && !t.isForeign {
			signatures[p.signature(t)] = true
		}
	}
	return signatures
}
