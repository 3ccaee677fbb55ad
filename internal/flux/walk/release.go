package walk

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Charts has the settings for rendering HelmReleases.
type Charts struct {
	KubeVersion string
	APIVersions []string
	// Keeps says how much of its render each release keeps, in Unit.Release.
	Keeps relocate.Detail
	// BuildsKustomizations follows the Kustomizations that charts make. It is for a run that has no output.
	BuildsKustomizations bool
	// Outside is set for the build of a SourceTransform, and has its charts.
	Outside
	// Memory may be nil.
	Memory *chart.Memory
}

// makeRelease does what helm-controller does with a HelmRelease. It finds the chart, which types
// the release's values. Rendering waits until those are final.
func (v *view) makeRelease(ctx context.Context) {
	var typ *schema.Type
	switch release, unknown := v.Object.settled("chart", "chartRef", "valuesFrom", "kubeConfig"); {
	case v.walk.Charts == nil:
	case kube.IsEncrypted(release.Node):
		v.skip(nil, "it is encrypted", "keep only the secret values in an encrypted Secret, and name that in valuesFrom")
	case unknown != nil:
		v.skip(nil, unknown.Path(nil)+" depends on something that is not in Git", "pass the variable's value")
	default:
		v.Object, v.Cluster = release, targetOf(release)
		v.chart = v.findChart(ctx)
		if v.chart.Chart != nil {
			typ = v.chart.ValuesType(ctx)
		}
	}
	if v.stage == late && !v.decideTypes(ctx) {
		v.finishRelease(ctx)
	}
	v.giveTypes(typ)
}

// finishRelease renders the release and moves its images. Without a render, they move as in any other object.
func (v *view) finishRelease(ctx context.Context) {
	w, text := v.walk, v.Parent.document(v.Object.Ref())
	v.Result, v.text, v.isFinished = &transform.Result{}, text, true
	v.HasUntracedSecret = v.isSecret
	for n := range v.Object.Node.Scalars() {
		// A render traces a secret by its text, and only from the values.
		if v.Object.holdsSecret(n) && (text == "" || v.FromChart != nil || !strings.HasPrefix(n.Path(nil), "spec.values.") || !v.Parent.Secrets.In(n.Value)) {
			v.HasUntracedSecret = true
		}
	}
	if v.chart.Chart != nil {
		v.render(ctx, text)
		v.listDependencies()
	}
	if v.Release == nil && text != "" && v.FromChart == nil {
		v.changed = v.mirrorWithoutChart(ctx, text, v.Result)
	}
	if w.options.Images.StrictImages || w.Charts.StrictImages {
		v.Faults.Escalate(func(rule string) bool { return rule == rules.Skipped || rules.IsMiss(rule) })
	}
	if text != "" && v.mustWait() {
		v.wait(text)
	}
}

// renderRequest returns the request for v's release as it is written.
func (v *view) renderRequest() chart.Request {
	w := v.walk
	release, unknown := v.Object.settled("values", "postRenderers", "releaseName", "targetNamespace")
	request := chart.Request{
		Chart: v.chart.Chart, Release: release.Node, Locate: release.locate, Lookup: v.lookUp, Secrets: v.Parent.Secrets,
		KubeVersion: w.Charts.KubeVersion, APIVersions: w.capabilities(v.Cluster), KeepsVariables: unknown != nil, Limits: w.options.Limits,
		FollowsReleases: !w.Charts.isForSidecar(), // For a SourceTransform, the cluster does that.
		OnRender:        func() func() { return w.Progress.Start("rendering " + v.subject()) },
	}
	if !v.mayHaveSecret() {
		request.Memory = w.Charts.Memory
	}
	return request
}

// render renders the release and rewrites it. text is the release in its parent's output.
// That is empty if a template or a chart makes the release, or if the parent has failed.
func (v *view) render(ctx context.Context, text string) {
	w, options, request, pin := v.walk, v.walk.options, v.renderRequest(), v.pinOfChart()
	isTemplated := !v.Parent.IsKustomization() && v.FromChart == nil
	request.Options = relocate.Options{
		Images: options.Images, ListsOnly: options.ListImages || text == "" || v.FromChart != nil, VersionFloats: pin == nil, Keeps: w.Charts.Keeps,
	}
	request.IsTemplated = isTemplated
	optsOut := kube.OptsOut(request.Release, kube.NoMirroring)
	if optsOut {
		request.Images, request.ListsOnly = images.Options{}, true
	}
	if isTemplated && !options.ListImages { // The images in the template have been mirrored.
		mirrored := v.mirrorWithoutChart(ctx, yamledit.Formatter{}.Format(request.Release), &transform.Result{})
		request.Release = cmp.Or(yamledit.FirstRoot(mirrored), request.Release)
	}
	result, faults := chart.Render(ctx, w.Builder.Workers, request)
	if result == nil && (request.KeepsVariables || !faults.Failed()) && len(faults) > 0 {
		v.skip(nil, "its chart does not render without values that are not in Git: "+faults[0].Message, "pass the variables' values, or keep the others in Git")
		return
	}
	v.Release, v.Faults = result, append(v.Faults, faults...)
	if result == nil {
		return
	}
	for _, image := range result.Images {
		switch {
		case optsOut:
			image.Mirror, image.Left = "", "its object opts out"
		case isOpaque(image.Reference):
			image.Reference, image.Mirror, image.Left = "", "", "it depends on something that only the cluster knows"
			v.reportLeft(image.Place, "a reference is not mirrored: "+image.Left, "")
		case isTemplated && !options.ListImages && image.Left == "" && options.Images.HasMirror():
			image.Mirror, image.Left = "", "a template makes the release, so its chart's images cannot be moved"
			v.reportLeft(image.Place, cmp.Or(image.Reference, "a secret reference")+" is not mirrored: "+image.Left, "set the chart's value for it in the template")
		}
		if isTemplated && !options.ListImages && v.HasUntracedSecret { // With the mirror's name in it, a secret is not known by its text.
			image.Reference, image.Secret = "", true
		}
		addImage(v.Result, image.Image, !request.ListsOnly)
	}
	if slices.ContainsFunc(result.Logins.Lacking, func(lack relocate.Lack) bool { return lack.Left == "" }) {
		v.Result.Changes = append(v.Result.Changes, transform.Change{Place: v.Object.Place(), Rule: rules.PullSecret, After: options.Images.PullSecret})
	}
	if !result.Change.IsEmpty() {
		v.change(text, result.Change, pin)
	}
	if result.MakesFlux && request.FollowsReleases {
		v.giveRendered()
	}
}

// addImage lists an image, and also its move if the run makes that.
func addImage(into *transform.Result, image transform.Image, moves bool) {
	into.Images = append(into.Images, image)
	if moves && image.Left == "" {
		into.Changes = append(into.Changes, transform.Change{Place: image.Place, Rule: "image", Before: image.Reference, After: image.Mirror, Secret: image.Secret})
	}
}

// mayHaveSecret reports whether a secret can have gone into the release, its chart or the build of its values.
// Looking for the secret's text is not enough: it may be short, or have been cut up.
func (v *view) mayHaveSecret() bool {
	return v.isSecret || v.Object.HoldsSecret() || v.Object.applier().isSecret ||
		slices.ContainsFunc(v.Object.Spec("valuesFrom").Items(), func(entry *yamledit.Node) bool {
			return v.get(v.valuesHolder(entry)).applier().isSecret
		})
}

// reportLeft reports an image that is not mirrored.
func (v *view) reportLeft(place transform.Place, message, fix string) {
	switch mirror := v.walk.options.Images; {
	case mirror.StrictImages:
		v.Faults.Error(place, rules.ImageLeft, message, fix)
	case mirror.HasMirror():
		v.Faults.Warn(place, rules.ImageLeft, message, fix)
	}
}

// change rewrites the release, and pins its chart unless pin is nil.
func (v *view) change(text string, change chart.Change, pin pin) {
	release := yamledit.FirstRoot(text)
	if err := change.ApplyTo(release); err != nil {
		v.Faults.Error(v.Object.Place(), rules.UnsafeEdit, "cannot change the release: "+err.Error(), "")
		return
	}
	if pin != nil {
		v.added += pin(release)
	}
	v.changed = documentOf(release)
}

// mirrorWithoutChart returns the text of the release with the images mirrored that it names itself, and adds what it found to a result.
func (v *view) mirrorWithoutChart(ctx context.Context, text string, into *transform.Result) string {
	options := v.walk.options
	if !v.walk.scansImages() {
		return text
	}
	result := fault.Transform(ctx, kustomize.AsFiles(text), transform.Options{Images: options.Images, ListImages: options.ListImages, Limits: options.Limits})
	byPath := map[string]*yamledit.Node{}
	for n := range v.Object.Node.Scalars() {
		byPath[n.Path(nil)] = n
	}
	for _, image := range result.Images {
		if image.Field == imagescan.InlineURL { // The parent has moved and listed it.
			continue
		}
		if v.Object.holdsSecret(cmp.Or(byPath[image.Field].Parent(), v.Object.Node)) {
			image.Reference, image.Mirror, image.Secret = "", "", true
		}
		image.Place = v.Object.Place(byPath[image.Field])
		addImage(into, image, true)
	}
	for _, d := range result.Diagnostics {
		// That the chart may have more images has been said.
		if d.Field != "" || d.Severity == transform.SeverityError {
			d.Place, d.Source, d.Message = v.Object.Place(byPath[d.Field]), "", v.Parent.Secrets.Redact(d.Message)
			into.Diagnostics = append(into.Diagnostics, d)
		}
	}
	if result.Err() != nil {
		return text
	}
	return string(result.Files[0].Data)
}

// capabilities returns the user's API versions, and those of the CRDs that the walk has found for a cluster.
func (w *walk) capabilities(cluster string) []string {
	return w.apiVersions.Get(cluster, func() []string { return append(w.servedVersions(cluster), w.Charts.APIVersions...) })
}

func (w *walk) servedVersions(cluster string) (versions []string) {
	for k := range w.objects {
		if o := w.find(k); o != nil && o.schemas != nil && k.cluster == cluster && k.topic == 0 {
			versions = append(versions, helm.ServedBy(o.Node)...)
		}
	}
	slices.Sort(versions)
	return versions
}
