package proof

import (
	"context"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// trial is the comparison of one target's builds.
type trial struct {
	*target
	// reached are the targets whose edits may act in the build.
	reached []*target
	// isChild is set for a Flux Kustomization as another build has changed it.
	isChild bool

	// obstacle is set if there is nothing to compare with, and failure if only the rendered files do not build.
	obstacle, failure fault.List
	differences       []difference
	// images are those of the build, at their places in the tree.
	images []transform.Image
}

// tryWithChildren runs a trial, and returns it with the trials of the Flux Kustomizations that its
// build has changed: a patch may give one of them edits that its file does not show.
func (p *prover) tryWithChildren(ctx context.Context, parent *trial) []*trial {
	trials, seen := []*trial{parent}, map[string]bool{}
	for i := 0; i < len(trials) && ctx.Err() == nil; i++ {
		for _, child := range p.try(ctx, trials[i]) {
			if key := child.signature(); !child.isForeign && !seen[key] && !p.written[key] {
				seen[key] = true
				// The child's own edits have no lines, so those of its parent stand for them.
				trials = append(trials, &trial{target: child, reached: slices.Concat(trials[i].reached, p.reach(child)[1:]), isChild: true})
			}
		}
	}
	return trials
}

// try fills in a trial, and returns the Flux Kustomizations in its build.
func (p *prover) try(ctx context.Context, t *trial) (children []*target) {
	isBlockedBy := func(faults fault.List) bool {
		if faults.Failed() {
			t.obstacle = faults.Errors()
		}
		return t.obstacle != nil
	}
	built := perVersion(func(v version) build { return p.build(ctx, t.target, v) })
	// The transform of the tree fails if it needs a live value.
	if isBlockedBy(p.result(rendered).Diagnostics) || isBlockedBy(built(original).faults) {
		return nil
	}
	text := built(original).Text()
	mirrored := built(original).Transform(ctx, text, p.options)
	if isBlockedBy(mirrored.Diagnostics) {
		return nil
	}
	if faults := built(rendered).faults.Errors(); len(faults) > 0 {
		if built(unmirrored).Built == nil || slices.ContainsFunc(faults, func(d transform.Diagnostic) bool { return d.Rule == rules.Limit }) {
			t.obstacle = faults
		} else {
			t.failure = faults
		}
		return nil
	}
	if want := objectsOf(mirrored); compare(want, built(rendered).Objects, want) != nil {
		result := fault.Transform(ctx, kustomize.AsFiles(text), p.optionsOf(unmirrored))
		if isBlockedBy(result.Diagnostics) {
			return nil
		}
		plain, bySubstitution := objectsOf(result), map[difference]bool{}
		if p.substitutes() && built(unmirrored).Built != nil {
			for _, d := range compare(plain, built(unmirrored).Objects, plain) {
				bySubstitution[d] = true
			}
		}
		t.differences = slices.DeleteFunc(compare(want, built(rendered).Objects, plain), func(d difference) bool {
			return p.accepted.has(d, mirrored.Images, bySubstitution)
		})
	}
	t.images = mirrored.Images
	return p.fluxTargets(t.file, func(v version) []*kustomize.Flux {
		b := built(v)
		if b.Built == nil {
			return nil
		}
		return fluxKustomizations(b.Objects, func(n *yamledit.Node) transform.Place { return b.Locate(n, kustomize.WholeNode) })
	})
}

// build is the result of one run of kustomize. Built is nil if there is an error among the faults.
type build struct {
	*kustomize.Built
	faults fault.List
}

func (p *prover) build(ctx context.Context, t *target, v version) build {
	request := kustomize.Request{Source: p.files(v), Dir: t.dir, Secrets: p.secrets, Substitutes: v == original && p.substitutes()}
	if t.flux != nil {
		request.Flux = t.flux(v)
	}
	built, faults := p.builder.Build(ctx, request)
	return build{built, faults}
}

func objectsOf(result *transform.Result) []*yamledit.Node {
	return yamledit.Roots(string(result.Files[0].Data), yamledit.NoLimits())
}
