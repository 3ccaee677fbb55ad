package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	releaseKind    = "HelmRelease"
	repositoryKind = "HelmRepository"
	templateKind   = "ResourceSet"
)

// helmObject is a HelmRepository, a HelmRelease or a HelmChart in the output.
type helmObject struct {
	*yamledit.Node
	// cluster is that of its unit.
	cluster     string
	mayBeSecret bool
	// isMade is set for a repository that a template makes. It has the URL of its origin.
	isMade bool
	// chart is the spec that names a chart. It is nil for a repository.
	chart *yamledit.Node
	// image has all that is known of the chart without its repository.
	image transform.Image
}

// addCharts lists the charts in the repositories that the output has as OCI ones. Their names are spread over two objects.
func (in *Inventory) addCharts(objects []helmObject) {
	// listed has the entries of repositories by their address in the output, with and without their object's name:
	// two origins may have one address in the mirror.
	listed, repositories := map[[2]string]transform.Image{}, map[[2]string][]helmObject{}
	for _, image := range slices.Backward(in.Images) {
		if address := cmp.Or(image.Mirror, image.Reference); isURLOf(repositoryKind, image) {
			listed[[2]string{address}], listed[[2]string{address, image.Object}] = image, image
		} else if isURLInTemplate(image) {
			listed[[2]string{image.Reference, templateKind}] = image
		}
	}
	for _, o := range objects {
		if name := [2]string{o.cluster, kube.RefTo(o.Node).Name}; o.chart == nil {
			repositories[name] = append(repositories[name], o)
		}
	}
	for _, o := range objects {
		source := o.chart.Get("sourceRef")
		if source.Get("kind").Text() != repositoryKind {
			continue
		}
		namespace, isFound := cmp.Or(source.Get("namespace").Text(), kube.RefTo(o.Node).Namespace), false
		for _, r := range repositories[[2]string{o.cluster, source.Get("name").Text()}] {
			// Before kustomize has run, an object may lack its namespace.
			if other := kube.RefTo(r.Node).Namespace; other != namespace && other != "" && namespace != "" {
				continue
			}
			repository, isKnown := r.entryIn(listed)
			isFound = isFound || isKnown
			if repository.Secret || repository.Mirror != "" || strings.HasPrefix(r.Get("spec", "url").Text(), "oci://") && isKnown {
				in.addChart(o, repository)
			}
		}
		if !isFound {
			in.Faults.Warn(o.image.Place, rules.ImageNotListed, "the chart is not listed, since its HelmRepository is not in the input, or a template puts its URL together",
				"add what defines it to the input, or copy the chart by its full name")
		}
	}
}

// entryIn returns the entry of a repository's URL. It returns false if a template puts that together.
func (o helmObject) entryIn(listed map[[2]string]transform.Image) (transform.Image, bool) {
	address := imageref.WebRepository(strings.TrimPrefix(o.Get("spec", "url").Text(), "oci://"))
	if o.isMade {
		entry, isListed := listed[[2]string{address, templateKind}]
		return entry, isListed
	}
	unlisted := transform.Image{Reference: address, Left: "its HelmRepository is copied as it is"}
	if o.mayBeSecret && !imageref.IsWeb(address) {
		unlisted = transform.Image{Secret: true}
	}
	return cmp.Or(listed[[2]string{address, kube.Name(o.Node)}], listed[[2]string{address}], unlisted), true
}

// addChart lists the chart that an object names in a repository.
func (in *Inventory) addChart(o helmObject, repository transform.Image) {
	image, version, rest := o.image, o.chart.Get("version").Text(), "/"+o.chart.Get("chart").Text()
	image.Secret, image.Left = image.Secret || repository.Secret, repository.Left
	if image.Secret {
		in.Images = append(in.Images, image)
		return
	}
	isExact := fetch.IsExact(version)
	if isExact {
		rest += ":" + strings.ReplaceAll(version, "+", "_") // As `helm push` writes it.
	}
	image.Reference = repository.Reference + rest
	image.Partial = !isExact || imageref.HasTemplate(image.Reference)
	if repository.Mirror != "" {
		image.Mirror = repository.Mirror + rest
	}
	if !in.addTags(image, func(r walk.Resolved) bool { return r.Range == version }) && image.Partial && image.Left == "" {
		in.Faults.Warn(image.Place, rules.ImageNotListed, "the chart "+image.Reference+" cannot be listed in full, since its version is a range or is not known",
			"pin the version, or copy each version that Flux may choose")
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

// isURLOf reports whether an image is the URL of a source of some kind.
func isURLOf(kind string, image transform.Image) bool {
	return strings.HasPrefix(image.Object, kind+"/") && image.Field == "spec.url"
}

// isURLInTemplate reports whether an image may be the URL of a HelmRepository that a template makes.
func isURLInTemplate(image transform.Image) bool {
	return image.Partial && strings.HasPrefix(image.Object, templateKind+"/") && (strings.HasSuffix(image.Field, "spec.url") || strings.HasSuffix(image.Field, "Template"))
}

// helmObjects returns the repositories, releases and charts in a job's output.
func (j Job) helmObjects() (objects []helmObject) {
	if j.Units == nil {
		for _, output := range j.Outputs {
			objects = append(objects, helmObjectsIn(output, j.Changes, nil)...)
		}
	}
	for _, u := range j.Units {
		for _, made := range fluxObjectsIn(u.Made, []string{repositoryKind}) {
			objects = append(objects, helmObject{Node: made, cluster: u.Cluster, isMade: true})
		}
		if u.IsRelease() && !u.Parent.IsKustomization() {
			objects = append(objects, templatedRelease(u))
		} else if u.Result != nil {
			objects = append(objects, helmObjectsIn(u.Output, u.Result.Changes, u)...)
		}
	}
	return objects
}

// templatedRelease describes a release that a template makes, and that is therefore in no output.
func templatedRelease(u *walk.Unit) helmObject {
	applier := applierOf(u)
	o := helmObject{Node: u.Object.Node, chart: chartOf(u.Object.Node), cluster: applier.Cluster}
	o.image = transform.Image{Place: u.Parent.Object.Place(), Kustomization: kustomizationOf(u), Secret: applier.Output.Secret}
	if !o.image.Secret {
		o.image.Place, o.image.Release = u.Object.Place(o.chart.Get("chart")), nameOf(u.Object.Ref())
	}
	return o
}

// helmObjectsIn reads one output. u is its unit, or nil in a render.
func helmObjectsIn(output transform.Output, changes []transform.Change, u *walk.Unit) (objects []helmObject) {
	if output.Objects == 0 {
		return nil
	}
	namesSecretChart := output.Secret && slices.ContainsFunc(changes, func(c transform.Change) bool {
		return c.Secret && (strings.HasPrefix(c.Field, "spec.chart") || c.Field == "spec.version")
	})
	for i, document := range yamledit.Split(yamledit.Decode(output.Data)) {
		if !strings.Contains(document.Text, repositoryKind) {
			continue
		}
		parsed, err := yamledit.Parse(document, yamledit.NoLimits())
		if err != nil || parsed.Root == nil {
			continue
		}
		for _, object := range kube.Objects(parsed.Root) {
			o := helmObject{Node: object, chart: chartOf(object), mayBeSecret: output.Secret, image: transform.Image{Secret: namesSecretChart}}
			if u != nil {
				o.cluster = u.Cluster
			}
			if o.chart != nil {
				o.locate(output, u, i)
			} else if kube.TypeOf(object).Kind != repositoryKind {
				continue
			}
			objects = append(objects, o)
		}
	}
	return objects
}

// chartOf returns the spec by which an object names a chart, or nil.
func chartOf(object *yamledit.Node) *yamledit.Node {
	switch kube.TypeOf(object).Kind {
	case releaseKind:
		return object.Get("spec", "chart", "spec")
	case "HelmChart":
		return object.Get("spec")
	default:
		return nil
	}
}

// locate sets the place of the chart's name. The object is the document of that index in the output.
func (o *helmObject) locate(output transform.Output, u *walk.Unit, index int) {
	name, written := cmp.Or(o.chart.Get("chart"), o.chart), o.Node
	o.image.Place = fault.At(output.Name, name.Position())
	if u != nil && u.Built != nil && index < len(u.Built.Objects) {
		written = u.Built.Objects[index]
		o.image.Place = u.Built.Locate(cmp.Or(chartOf(written).Get("chart"), written), kustomize.WholeNode)
		o.image.Kustomization, o.image.Release = kustomizationOf(u), releaseAt(u, index)
		o.image.Secret = o.image.Secret || u.Secrets.In(o.chart.String())
	}
	if u != nil || !output.Secret { // Else the name is from after substitution.
		o.image.Object = kube.Name(written)
	}
	o.image.Field = name.Path(o.Node)
}
