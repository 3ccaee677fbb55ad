package job

import (
	"context"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/migrate"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Installation is what a controller knows beyond one SourceTransform.
type Installation = migrate.Installation

// MadeForKey is the annotation by which a SourceTransform that a recursive one has made names its Kustomization.
const MadeForKey = migrate.MadeForKey

// Spec is a SourceTransform, for what its settings do not say.
type Spec struct {
	Fields       *yamledit.Node
	Namespace    string
	Installation Installation
}

// Moves is what became of the Kustomizations in the output of a recursive SourceTransform.
type Moves struct {
	// Moved counts those that read a SourceTransform now.
	Moved int
	// Left names those that could not be moved.
	Left []string
}

// RunSpec is Run for the Artifact of a SourceTransform.
func RunSpec(ctx context.Context, request Request, spec Spec) (*Result, Moves) {
	if spec.Fields.Get("recursive").Text() != "true" {
		return Run(ctx, request), Moves{}
	}
	// An image in a Kustomization that moves is for its own SourceTransform to judge.
	isStrict := request.Settings.Images.StrictImages
	request.Settings.Images.StrictImages = false
	result := Run(ctx, request)
	if result.Diagnostics.Failed() {
		return result, Moves{}
	}
	parent := &migrate.Parent{
		Installation: spec.Installation, Spec: spec.Fields,
		Source: migrate.SourceIn(spec.Fields, spec.Namespace), Files: request.Artifact.Files,
	}
	moves := moveChildren(ctx, parent, result)
	for i, d := range result.Diagnostics {
		if isStrict && d.Rule == rules.ImageLeft {
			result.Diagnostics[i].Severity = transform.SeverityError
		}
	}
	if ctx.Err() != nil {
		result.Diagnostics.Interrupted(ctx)
	}
	if result.Diagnostics.Failed() {
		result.Files = nil
	}
	return result, moves
}

// moveChildren rewrites the Kustomizations in the result of one build.
func moveChildren(ctx context.Context, parent *migrate.Parent, result *Result) (moves Moves) {
	u := result.Units[0]
	documents := yamledit.Split(string(u.Output.Data))
	objects := make([]*yamledit.Node, len(documents))
	for i := range documents {
		if i < len(u.Names) && strings.Contains(u.Names[i].APIGroup(), "flux") {
			objects[i] = yamledit.FirstRoot(documents[i].Text)
			parent.Note(objects[i])
		}
	}
	written, isMoved := yamledit.Split(u.Built.Text()), map[string]bool{}
	for i, k := range objects {
		if !kube.TypeOf(k).IsFluxKustomization() {
			continue
		}
		place := func() transform.Place {
			return u.Built.Locate(u.Built.Objects[i].Get("metadata", "name"), kustomize.WholeNode)
		}
		move, obstacle := parent.Plan(ctx, k)
		if obstacle != nil {
			moves.Left = append(moves.Left, u.NameOf(i))
			result.Diagnostics.Warn(place(), rules.Migrate, u.Secrets.Redact(obstacle.Message(u.NameOf(i))), obstacle.Fix)
		}
		if move == nil {
			continue
		}
		text, err := unmirrored(ctx, u, written[i].Text, documents[i].Text)
		if err == nil {
			documents[i].Text, err = move.Rewrite(yamledit.Source{Text: text, Line: 1})
		}
		if err != nil {
			result.Diagnostics.Error(place(), rules.Migrate, u.Secrets.Redact("cannot move "+u.NameOf(i)+": "+err.Error()), "")
		}
		isMoved[kube.Name(u.Built.Objects[i])] = true
		moves.Moved++
	}
	if moves.Moved > 0 {
		result.replaceManifests(documents, moves.Moved)
		result.forgetImages(isMoved)
	}
	return moves
}

// unmirrored takes a document as it was built and transformed, and returns it with values but without the
// mirror. A Kustomization's images and patches select by the names that its files have, and are mirrored after that.
func unmirrored(ctx context.Context, u *walk.Unit, built, transformed string) (string, error) {
	options := u.Options
	if !options.Images.HasMirror() {
		return transformed, nil
	}
	options.Images = images.Options{}
	result := fault.Transform(ctx, kustomize.AsFiles(built), options)
	if err := result.Err(); err != nil {
		return "", err
	}
	return string(result.Files[0].Data), nil
}

// replaceManifests changes the output of one build, which gains so many objects.
func (r *Result) replaceManifests(documents []yamledit.Source, added int) {
	texts := make([]string, len(documents))
	for i, document := range documents {
		texts[i] = document.Text
	}
	u := r.Units[0]
	u.Output.Data, u.Output.Objects = []byte(yamledit.Join(texts)), u.Output.Objects+added
	r.Outputs[0] = u.Output
	r.Files = (&build{}).filesOf(u)
}

// forgetImages drops what was said about the images in some objects.
func (r *Result) forgetImages(objects map[string]bool) {
	r.Images = slices.DeleteFunc(r.Images, func(image transform.Image) bool { return objects[image.Object] })
	r.Diagnostics = slices.DeleteFunc(r.Diagnostics, func(d transform.Diagnostic) bool { return objects[d.Object] && d.Rule == rules.ImageLeft })
}

// renderSpec is the walk.Renderer of a job. It lends a SourceTransform the job's workers, limits and saved objects.
func (r Request) renderSpec(ctx context.Context, rendering walk.Rendering) ([]outdir.File, *transform.Result) {
	o := rendering.Object
	locate := func(n *yamledit.Node) transform.Place { return o.Place(n) }
	settings, faults := config.FromSpec(o.Spec(), o.Ref().Namespace, rendering.Variables, locate)
	var err error
	if settings.Limits, err = config.LowerLimits(r.Settings.Limits, settings.Limits); err != nil {
		settings.Limits = r.Settings.Limits // The controller's own are not known.
	}
	if faults.Failed() {
		return nil, &transform.Result{Diagnostics: faults}
	}
	settings.Layers[0].Inline, settings.Objects = nil, r.Settings.Objects // The variables have the inline ones, as the cluster will.
	if rendering.KeepsUndefined {
		settings.Undefined = transform.UndefinedKeep
	}
	request := Request{Host: Host{Workers: r.Workers}, Settings: settings, Seals: true, Artifact: &Artifact{Root: ".", Files: rendering.Files}}
	if settings.Builds() {
		request.Artifact.Build = o.Spec("build")
	}
	if settings.Charts {
		request.Artifact.Charts, request.Settings.KubeVersion = rendering.Around, r.Settings.KubeVersion
		request.Settings.APIVersions = append(rendering.Around.APIVersions(), r.Settings.APIVersions...)
	}
	installation := Installation{Read: func(ref kube.Ref, use func(*source.Source)) {
		if files := rendering.Around.Source(ctx, ref); files != nil {
			use(files)
		}
	}}
	result, _ := RunSpec(ctx, request, Spec{Fields: o.Spec(), Namespace: o.Ref().Namespace, Installation: installation})
	for i := range result.Diagnostics {
		// The sidecar names a file by its path in the source, and a field by its path in the spec.
		d := &result.Diagnostics[i]
		if file, err := rendering.Files.Stat(d.File); err == nil && d.File != "" && !settings.Builds() {
			d.File = tree.Shorten(tree.Resolve("."), file.Path)
		} else if d.File == "" || strings.HasPrefix(d.File, "spec.build") {
			d.Place, d.Source = o.Place(o.Spec("build")), ""
		}
	}
	return result.Files, &transform.Result{Diagnostics: result.Diagnostics, Changes: result.Changes}
}
