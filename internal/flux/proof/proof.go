// Package proof checks that mirroring a tree file by file does not change what kustomize makes of it.
//
// kustomize selects images by name, copies them and edits parts of them, in more ways than a
// transform of single files can foresee. So wherever a build may do that, the tree is built
// twice: as it was, with the transform after the build, and as it is rendered. The two must
// agree. A tree without such entries is never built.
package proof

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// prover is one run of Render. Its trials only read it.
type prover struct {
	*index
	builder            *kustomize.Builder
	options            transform.Options
	secrets            secret.Values
	original, rendered version
	unmirrored         func() version
	known              intentions
	writtenSignatures  func() map[string]bool
}

// Render proves the transform of a tree with these options.
func Render(ctx context.Context, workers *worker.Pool, entries []tree.Entry, options transform.Options) (outcome Outcome) {
	if !options.Images.HasMirror() {
		return outcome
	}
	x := newIndex(entries, tree.DocumentLimits(options.Limits))
	if !slices.ContainsFunc(x.targets, func(t *target) bool { return t.own != nil }) {
		return outcome
	}
	p := newProver(ctx, x, workers, options)
	trials := make([][]*trial, len(x.targets))
	var group errgroup.Group
	group.SetLimit(workers.Size() + 1) // While the workers build, this process can transform.
	for i, t := range x.targets {
		if edits := x.edits(t); edits != nil && !t.isComponent && !t.isForeign {
			group.Go(func() error {
				trials[i] = p.tryWithChildren(ctx, &trial{target: t, edits: edits})
				return nil
			})
		}
	}
	_ = group.Wait()
	if ctx.Err() != nil {
		outcome.Faults.Interrupted(ctx)
		return outcome
	}
	return p.conclude(slices.Concat(trials...))
}

func newProver(ctx context.Context, x *index, workers *worker.Pool, options transform.Options) *prover {
	// Both ways are taken without what has no bearing on images, so live values are neither asked for again nor missed.
	options.Live, options.Seal, options.RepairTypes, options.Images.StrictImages, options.OmitChanges = nil, false, false, false, true
	if options.Undefined != transform.UndefinedEmpty {
		options.Undefined = transform.UndefinedKeep
	}
	p := &prover{index: x, builder: &kustomize.Builder{Workers: workers, Limits: options.Limits}, options: options}
	vars.AddSecrets(&p.secrets, options.Variables)
	files := make([]transform.File, len(x.entries))
	for i, entry := range x.entries {
		files[i] = transform.File{Name: entry.Path, Data: entry.Data, Handling: entry.Handling}
	}
	p.original, p.rendered = versionOf(x.entries, nil), versionOf(x.entries, fault.Transform(ctx, files, options))
	p.unmirrored = sync.OnceValue(func() version { return versionOf(x.entries, fault.Transform(ctx, files, p.withoutMirror())) })
	p.writtenSignatures = sync.OnceValue(p.signaturesOfTargets)
	p.known = intentionsOf(x.entries, p.rendered.result, options.Images)
	return p
}

func (p *prover) substitutes() bool { return p.options.Always || len(p.options.Variables) > 0 }

func (p *prover) withoutMirror() transform.Options {
	options := p.options
	options.Images = images.Options{}
	return options
}
