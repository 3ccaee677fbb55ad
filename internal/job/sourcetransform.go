package job

import (
	"context"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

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
