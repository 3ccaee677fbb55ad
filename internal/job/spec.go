package job

import (
	"context"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/migrate"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Spec is a SourceTransform, for what its settings do not say.
type Spec struct {
	Fields       *yamledit.Node
	Namespace    string
	Installation migrate.Installation
}

// RunSpec is Run for the Artifact of a SourceTransform. If that is recursive, it moves the Kustomizations in the output.
func RunSpec(ctx context.Context, request Request, spec Spec) (*Result, migrate.Moves) {
	if spec.Fields.Get("recursive").Text() != "true" {
		return Run(ctx, request), migrate.Moves{}
	}
	// An image in a Kustomization that moves is for its own SourceTransform to judge.
	isStrict := request.Settings.Images.StrictImages
	request.Settings.Images.StrictImages, request.Artifact.Charts.StrictImages = false, isStrict
	result := Run(ctx, request)
	if result.Diagnostics.Failed() {
		return result, migrate.Moves{}
	}
	u := result.Units[0]
	parent := migrate.Parent{Installation: spec.Installation, Spec: spec.Fields, Namespace: spec.Namespace, Files: request.Artifact.Files}
	moves, isMoved := parent.MoveChildren(ctx, u, &result.Diagnostics)
	result.Outputs[0], result.Files = u.Output, filesOf(u, request.Settings.Split)
	result.Images = slices.DeleteFunc(result.Images, func(image transform.Image) bool { return isMoved[image.Object] })
	result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d transform.Diagnostic) bool { return isMoved[d.Object] && rules.IsMiss(d.Rule) })
	if isStrict {
		result.Diagnostics.Escalate(rules.IsMiss)
	}
	if ctx.Err() != nil {
		result.Diagnostics.Interrupted(ctx)
	}
	if result.Diagnostics.Failed() {
		result.Files = nil
	}
	return result, moves
}

// renderSpec is the walk.Renderer of a job. A SourceTransform is rendered with the job's workers, limits and saved objects.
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
		request.Artifact.Charts.Surroundings, request.Settings.KubeVersion = rendering.Around, r.Settings.KubeVersion
		request.Settings.APIVersions = append(rendering.Around.APIVersions(), r.Settings.APIVersions...)
	}
	installation := migrate.Installation{Read: func(ref kube.Ref, use func(*source.Source)) {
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
	return result.Files, &transform.Result{Diagnostics: result.Diagnostics, Changes: result.Changes, Images: result.Images}
}
