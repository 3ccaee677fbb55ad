package walk

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/placeholder"
)

// makeKustomization does what kustomize-controller does. It also builds the starting folder, which has no object.
func (v *view) makeKustomization(ctx context.Context) {
	request, ok := v.buildRequest(ctx)
	if !ok {
		return
	}
	built, faults := v.walk.build(ctx, request)
	for i, d := range faults {
		if d.Rule == rules.RemoteBase && advice.Of(&d) != nil && v.walk.Source == nil {
			v.Skipped = v.Folder != ""
			fault.SetFix(&faults[i], "keep a copy in the repository, name a checkout of it with %s, or %s or %s",
				advice.Option("source", "URL=DIR"), advice.Pass("fetch", ""), advice.Option("allow-remote-bases", ""))
		}
	}
	v.Files, v.Built, v.Faults = request.Source, built, append(v.Faults, faults...)
	if v.Built == nil {
		return
	}
	for _, object := range v.Built.Objects {
		if k, ok := v.keyOf(object); ok {
			v.promises = append(v.promises, k)
		}
	}
	v.resolveVariables()
	v.chooseOptions()
	if !v.waits() {
		v.leaveOverridesToFlux(ctx)
		v.transform(ctx)
	}
}

// buildRequest returns false if there is to be no build, for now or for good.
func (v *view) buildRequest(ctx context.Context) (request kustomize.Request, ok bool) {
	w := v.walk
	request = kustomize.Request{Dir: w.Dir, Remote: w.remoteBase, Substitutes: !w.Recursive && (w.options.Always || v.Object != nil)}
	if v.Object == nil || !w.Recursive {
		request.Source = w.Source
		if w.Source == nil {
			request.Source = v.open(w.Root, source.Packing{})
		}
		if v.Object != nil {
			request.Flux = &kustomize.Flux{Object: v.Object.Node, Locate: v.Object.locate}
		}
		return request, request.Source != nil
	}

	folder, isValid := folderOf(v.Object.Ref())
	v.Folder = folder
	k := v.settled(append([]string{"path", "sourceRef", "kubeConfig", "postBuild.substituteFrom"}, kustomize.Fields()...)...)
	if k == nil {
		return request, false
	}
	if !isValid {
		v.Faults.Error(k.Place(k.Node.Get("metadata", "name")), rules.FluxKustomization,
			"the name or the namespace is not valid in Kubernetes", "use lower-case letters, digits, - and .")
		if placeholder.Present(folder) {
			v.Faults.Last().Message = "nothing substitutes the placeholder in the name or the namespace"
			fault.SetFix(v.Faults.Last(), "give the Kustomization that applies this a postBuild; if that is not in Git, %s or %s", advice.Pass("var", ""), advice.Option("kustomization-file", ""))
		}
		return request, false
	}
	v.Object, v.Cluster = k, targetOf(k)
	if v.FromChart != nil && !w.Charts.BuildsKustomizations {
		v.skip(nil, v.madeByChart(), "%s and %s follow it", advice.Command("lint", ""), advice.Command("images", ""))
		v.reportLeft(k.Place(), "the images of "+v.subject()+" are not mirrored: "+v.madeByChart(), chartFix)
		return request, false
	}
	if maker := v.task.parent; maker != nil && !maker.unit.IsKustomization() && (w.Relink != nil && v.FromChart == nil || w.isOutput(k)) {
		v.skip(nil, phrase(maker.object.Ref())+" makes it, so it cannot be pointed at the output, or points there already", "")
		return request, false
	}
	request.Source = v.source(ctx, cmp.Or(k.Spec("sourceRef"), k.Node))
	if request.Source == nil {
		v.noteSkipping()
		return request, false
	}
	for field, value := range k.Spec().Entries() {
		v.isSecret = v.isSecret || field.Value != "postBuild" && (k.holdsSecret(value) || v.Secrets.In(value.String()))
	}
	request.Dir, request.Flux = source.Clean(k.Spec("path").Text()), &kustomize.Flux{Object: k.Node, Locate: k.locate}
	request.Substitutes, request.Secrets = !k.Spec("postBuild").IsNull(), v.Secrets.Clone()
	return request, true
}

var unfitForFolder = regexp.MustCompile(`[^a-z0-9.-]`)

// targetOf names the cluster that an object applies to, by the object that holds its kubeconfig.
func targetOf(o *Object) string {
	name := cmp.Or(o.Spec("kubeConfig", "secretRef", "name").Text(), o.Spec("kubeConfig", "configMapRef", "name").Text())
	if name == "" {
		return o.key.cluster
	}
	parts := []string{o.key.cluster, o.key.Namespace, name, o.Spec("kubeConfig", "secretRef", "key").Text()}
	for i := 1; i < len(parts); i++ {
		parts[i] = unfitForFolder.ReplaceAllString(parts[i], "-")
	}
	return strings.Trim(strings.Join(parts, "_"), "_")
}

// buildKey is all that decides a build.
type buildKey struct {
	source      *source.Source
	dir, object string
	substitutes bool
}

type build struct {
	built  *kustomize.Built
	faults fault.List
}

// build runs kustomize once for each request, so a task that runs again does not build again.
func (w *Walker) build(ctx context.Context, request kustomize.Request) (*kustomize.Built, fault.List) {
	key := buildKey{source: request.Source, dir: request.Dir, substitutes: request.Substitutes}
	if request.Flux != nil {
		key.object = string(request.Flux.Object.JSON())
	}
	b := w.builds.Get(key, func() (b build) {
		b.built, b.faults = w.Builder.Build(ctx, request)
		return b
	})
	return b.built, slices.Clone(b.faults)
}
