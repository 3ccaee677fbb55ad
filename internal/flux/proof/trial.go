package proof

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// version is the tree in one state: as it was read, or transformed.
type version struct {
	files *source.Source
	// result is nil for the tree as it was read. If it has an error, files is empty.
	result *transform.Result
}

func versionOf(entries []tree.Entry, result *transform.Result) version {
	v := version{source.Empty(), result}
	if result != nil && result.Err() != nil {
		return v
	}
	for i, entry := range entries {
		if result != nil {
			entry.Data = result.Files[i].Data
		}
		_ = v.files.Add(entry.Name, source.File{Path: entry.Path}.WithData(entry.Data)) // The names of one tree do not clash.
		// Messages call a folder by its path.
		for name, read := entry.Name, entry.Path; name != "."; {
			name, read = path.Dir(name), filepath.Dir(read)
			_ = v.files.Add(name, source.File{Path: read, IsDir: true})
		}
	}
	return v
}

// verdict is what came of one target.
type verdict struct {
	// obstacle is set if there is nothing to compare with, and failure if only the rendered files do not build.
	obstacle, failure fault.List
	differences       []difference
	// images are those of the build, at their places in the tree.
	images []transform.Image
	// children are the Flux Kustomizations in the build that add edits to a folder of the tree.
	children []*target
}

func (p *prover) try(ctx context.Context, t *target) verdict {
	if p.rendered.result.Err() != nil { // It needs a live value.
		return verdict{obstacle: fault.List(p.rendered.result.Diagnostics).Errors()}
	}
	original, faults := p.build(ctx, t, p.original)
	if original == nil {
		return verdict{obstacle: faults.Errors()}
	}
	text := original.Text()
	mirrored := original.Transform(ctx, text, p.options)
	if mirrored.Err() != nil {
		return verdict{obstacle: fault.List(mirrored.Diagnostics).Errors()}
	}
	rendered, faults := p.build(ctx, t, p.rendered)
	if rendered == nil {
		plain, _ := p.build(ctx, t, p.unmirrored())
		if plain == nil || slices.ContainsFunc(faults, func(d transform.Diagnostic) bool { return d.Rule == rules.Limit }) {
			return verdict{obstacle: faults.Errors()}
		}
		return verdict{failure: faults.Errors()}
	}
	found, built := verdict{images: mirrored.Images, children: p.childrenOf(ctx, t, original, rendered)}, objectsOf(mirrored)
	if compare(built, rendered.Objects, built) == nil {
		return found
	}

	unmirrored := fault.Transform(ctx, kustomize.AsFiles(text), p.withoutMirror())
	if unmirrored.Err() != nil {
		return verdict{obstacle: fault.List(unmirrored.Diagnostics).Errors()}
	}
	plain := objectsOf(unmirrored)
	found.differences = slices.DeleteFunc(compare(built, rendered.Objects, plain), func(d difference) bool { return p.known.explain(d, mirrored.Images) })
	if len(found.differences) > 0 && p.substitutes() {
		found.differences = p.dueToMirror(ctx, t, found, plain)
	}
	return found
}

// dueToMirror drops the differences that substitution makes by itself, in values that the mirror has no part in.
func (p *prover) dueToMirror(ctx context.Context, t *target, found verdict, built []*yamledit.Node) []difference {
	rendered, _ := p.build(ctx, t, p.unmirrored())
	if rendered == nil {
		return found.differences
	}
	anyway := map[difference]bool{}
	for _, d := range compare(built, rendered.Objects, built) {
		anyway[d] = true
	}
	return slices.DeleteFunc(found.differences, func(d difference) bool {
		if p.known.leaveImageAt(d, found.images) {
			d.built = d.unmirrored
		}
		return anyway[d]
	})
}

func (p *prover) build(ctx context.Context, t *target, v version) (*kustomize.Built, fault.List) {
	request := kustomize.Request{Source: v.files, Dir: t.dir, Secrets: p.secrets, Substitutes: v.result == nil && p.substitutes()}
	if t.flux != nil {
		request.Flux = t.flux(v)
	}
	return p.builder.Build(ctx, request)
}

func objectsOf(result *transform.Result) []*yamledit.Node {
	return yamledit.Roots(string(result.Files[0].Data), yamledit.NoLimits())
}
