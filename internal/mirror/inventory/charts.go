package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

const (
	releaseKind    = "HelmRelease"
	repositoryKind = "HelmRepository"
)

// fixRange is the fix for a range of versions. It is a format for the options fetch and charts.
const fixRange = "pin the version, or find the present one with %s and %s"

// chartUse is a HelmRelease or a HelmChart that names a chart.
type chartUse struct {
	object *yamledit.Node
	// cluster is that of its unit.
	cluster string
	// image has all that is known of the chart without its repository.
	image transform.Image
}

// repositoryKey finds the listed URL of a HelmRepository by its address in the output. Two origins may have one address
// in the mirror, so it may also have the name of the object. What a template or a chart makes is found by either address.
type repositoryKey struct {
	address, object string
	isMade          bool
}

// addCharts lists the charts in the repositories that the output has as OCI ones. Their names are spread over two objects.
func (in *Inventory) addCharts() {
	listed, repositories := map[repositoryKey]transform.Image{}, map[[2]string][]object{}
	for _, image := range slices.Backward(in.Images) {
		switch address := cmp.Or(image.Mirror, image.Reference); {
		case image.Kind != images.ChartRepository:
		case strings.HasPrefix(image.Object, "ResourceSet/"), image.Release != "":
			listed[repositoryKey{address: image.Reference, isMade: true}], listed[repositoryKey{address: address, isMade: true}] = image, image
		default:
			listed[repositoryKey{address: address}], listed[repositoryKey{address: address, object: image.Object}] = image, image
		}
	}
	for _, r := range in.job.objects(repositoryKind) {
		name := [2]string{r.cluster, kube.RefTo(r.Node).Name}
		repositories[name] = append(repositories[name], r)
	}
	for _, use := range in.job.chartUses() {
		source := chartOf(use.object).Get("sourceRef")
		if source.Get("kind").Text() != repositoryKind {
			continue
		}
		namespace, isFound := cmp.Or(source.Get("namespace").Text(), kube.RefTo(use.object).Namespace), false
		for _, r := range repositories[[2]string{use.cluster, source.Get("name").Text()}] {
			// Before kustomize has run, an object may lack its namespace.
			if other := kube.RefTo(r.Node).Namespace; other != namespace && other != "" && namespace != "" {
				continue
			}
			repository, isKnown := listedURL(r, listed)
			isFound = isFound || isKnown
			if repository.Secret || repository.Mirror != "" || strings.HasPrefix(r.Get("spec", "url").Text(), "oci://") && isKnown {
				in.addChart(use, repository)
			}
		}
		if !isFound {
			in.Faults.Warn(use.image.Place, rules.ImageNotListed, "the chart is not listed, since its HelmRepository is not in the input, or a template puts its URL together",
				"add what defines it to the input, or copy the chart by its full name")
		}
	}
}

// listedURL returns the entry of a repository's URL. It returns false if a template puts that together.
func listedURL(repository object, listed map[repositoryKey]transform.Image) (transform.Image, bool) {
	address := imageref.WebRepository(strings.TrimPrefix(repository.Get("spec", "url").Text(), "oci://"))
	entry, isListed := listed[repositoryKey{address: address, isMade: repository.isMade}]
	switch {
	case repository.isMade:
		return entry, isListed
	case isListed:
		return cmp.Or(listed[repositoryKey{address: address, object: kube.Name(repository.Node)}], entry), true
	case repository.output.Secret && !imageref.IsWeb(address):
		return transform.Image{Secret: true}, true
	default:
		return transform.Image{Reference: address, Left: "its HelmRepository is copied as it is"}, true
	}
}

// addChart lists the chart that an object names in a repository.
func (in *Inventory) addChart(use chartUse, repository transform.Image) {
	chart := chartOf(use.object)
	image, version, rest := use.image, chart.Get("version").Text(), "/"+chart.Get("chart").Text()
	image.Kind, image.Secret, image.Left = images.Chart, image.Secret || repository.Secret, repository.Left
	if image.Secret {
		in.Images = append(in.Images, image)
		return
	}
	isExact := fetch.IsExact(version)
	if isExact {
		rest += ":" + imageref.TagOfVersion(version)
	}
	image.Reference = repository.Reference + rest
	image.Partial = !isExact || imageref.HasTemplate(image.Reference)
	if repository.Mirror != "" {
		image.Mirror = repository.Mirror + rest
	}
	if !in.addTags(image, func(r walk.Resolved) bool { return r.Range == version }) && image.Partial && image.Left == "" {
		in.Faults.Warn(image.Place, rules.ImageNotListed, "the chart "+image.Reference+" cannot be listed in full, since its version is a range or is not known",
			fixRange+", or copy each version that Flux may choose", advice.Option("fetch", ""), advice.Option("charts", ""))
	}
}

// addTags lists a mirrored image that lacks its version with each tag that a fetch has chosen for it, and
// reports whether there is one. Any other image is listed as it is.
func (in *Inventory) addTags(image transform.Image, isFor func(walk.Resolved) bool) bool {
	start := len(in.Images)
	for _, r := range in.resolved[image.Reference] {
		tagged := image
		tagged.Reference, tagged.Mirror, tagged.Partial = image.Reference+":"+r.Tag, image.Mirror+":"+r.Tag, false
		if image.Partial && image.Mirror != "" && isFor(r) && !slices.Contains(in.Images[start:], tagged) {
			in.Images = append(in.Images, tagged)
			if in.job.Settings.Strict { // Flux sees only this version in the mirror, so the list lacks nothing.
				continue
			}
			in.Faults.Warn(image.Place, rules.ImageNotListed, "the version is a range, and only "+tagged.Reference+", which it stands for now, is listed",
				"copy again when there is a later version, since Flux sees only those in the mirror; or pin the version")
		}
	}
	if len(in.Images) > start {
		return true
	}
	in.Images = append(in.Images, image)
	return false
}

// chartUses returns the releases and HelmCharts of a job.
func (j Job) chartUses() (uses []chartUse) {
	for _, o := range j.objects(releaseKind, "HelmChart") {
		if !o.isMade && chartOf(o.Node) != nil {
			uses = append(uses, chartUse{o.Node, o.cluster, chartEntry(o)})
		} else if o.isMade && kube.TypeOf(o.Node).Kind != releaseKind {
			uses = append(uses, chartUse{o.Node, o.cluster, transform.Image{Place: o.place(), Kustomization: kustomizationOf(o.unit), Secret: o.output.Secret}})
		}
	}
	for _, u := range j.Units {
		if !u.IsRelease() || u.Parent.IsKustomization() {
			continue
		}
		// A template or a chart makes this release, so it is in no output.
		applier := applierOf(u)
		image := transform.Image{Place: u.Parent.Object.Place(), Kustomization: kustomizationOf(u), Secret: applier.Output.Secret}
		if !image.Secret {
			image.Place, image.Release = u.Object.Place(chartOf(u.Object.Node).Get("chart")), nameOf(u.Object.Ref())
		}
		uses = append(uses, chartUse{u.Object.Node, applier.Cluster, image})
	}
	return uses
}

// chartOf returns the spec by which a HelmRelease or a HelmChart names a chart, or nil.
func chartOf(object *yamledit.Node) *yamledit.Node {
	if kube.TypeOf(object).Kind == releaseKind {
		return object.Get("spec", "chart", "spec")
	}
	return object.Get("spec")
}

// chartEntry returns the entry of the chart that an object names, with its place and without its reference.
func chartEntry(o object) transform.Image {
	chart, u := chartOf(o.Node), o.unit
	name := cmp.Or(chart.Get("chart"), chart)
	image := transform.Image{Place: fault.At(o.output.Name, name.Position())}
	image.Secret = o.output.Secret && slices.ContainsFunc(o.secretFields, func(field string) bool {
		return strings.HasPrefix(field, "spec.chart") || field == "spec.version"
	})
	if o.written != nil {
		image.Place = u.Built.Locate(cmp.Or(chartOf(o.written).Get("chart"), o.written), kustomize.WholeNode)
		image.Kustomization, image.Release = kustomizationOf(u), releaseAt(u, o.index)
		image.Secret = image.Secret || u.Secrets.In(chart.String())
	}
	if u != nil || !o.output.Secret { // Else the name is from after substitution.
		image.Object = kube.Name(cmp.Or(o.written, o.Node))
	}
	image.Field = name.Path(o.Node)
	return image
}
