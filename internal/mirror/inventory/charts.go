package inventory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const repositoryKind = "HelmRepository"

// helmObject is a HelmRepository, a HelmRelease or a HelmChart in the output.
type helmObject struct {
	*yamledit.Node
	// cluster is as in a unit.
	cluster     string
	mayBeSecret bool
	// chart is the spec that names a chart. It is nil for a repository.
	chart *yamledit.Node
	// image has all that is known without the repository.
	image transform.Image
}

// exactVersion is what source-controller takes as a tag. Anything else is a range.
var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$`)

// addCharts lists the charts in OCI repositories, whose names are spread over two objects.
func (in *Inventory) addCharts(result Job) {
	objects, repositories := helmObjectsOf(result), map[string][]helmObject{}
	for _, o := range objects {
		if o.chart == nil {
			name := o.cluster + "/" + kube.RefTo(o.Node).Name
			repositories[name] = append(repositories[name], o)
		}
	}
	for _, o := range objects {
		source := o.chart.Get("sourceRef")
		if source.Get("kind").Text() != repositoryKind {
			continue
		}
		// Before kustomize has run, an object may lack its namespace.
		namespace := cmp.Or(source.Get("namespace").Text(), kube.RefTo(o.Node).Namespace)
		candidates := slices.DeleteFunc(slices.Clone(repositories[o.cluster+"/"+source.Get("name").Text()]), func(r helmObject) bool {
			other := kube.RefTo(r.Node).Namespace
			return other != namespace && other != "" && namespace != ""
		})
		if len(candidates) == 0 {
			in.Faults.Warn(o.image.Place, rules.ImageNotListed, "the chart is not listed, since its HelmRepository is not in the input, or a template makes it",
				"add what defines it to the input, or copy the chart by its full name")
		}
		for _, repository := range candidates {
			if address, isOCI := strings.CutPrefix(repository.Get("spec", "url").Text(), "oci://"); isOCI {
				in.addChart(o, in.listed(repository, strings.TrimSuffix(address, "/")))
			}
		}
	}
}

// listed returns the entry for a repository that has this address in the output.
func (in *Inventory) listed(repository helmObject, address string) transform.Image {
	isThere := func(r transform.Image) bool { return isRepository(r) && cmp.Or(r.Mirror, r.Reference) == address }
	// Two origins may have one address in the mirror.
	i := slices.IndexFunc(in.Images, func(r transform.Image) bool { return isThere(r) && r.Object == kube.Name(repository.Node) })
	if i < 0 {
		i = slices.IndexFunc(in.Images, isThere)
	}
	switch {
	case i >= 0:
		return in.Images[i]
	case repository.mayBeSecret:
		return transform.Image{Secret: true}
	default:
		return transform.Image{Reference: address, Left: "its HelmRepository is copied as it is"}
	}
}

func (in *Inventory) addChart(o helmObject, repository transform.Image) {
	image, version, rest := o.image, o.chart.Get("version").Text(), "/"+o.chart.Get("chart").Text()
	if image.Secret || repository.Secret {
		image.Secret, image.Left = true, repository.Left
		in.Images = append(in.Images, image)
		return
	}
	if exactVersion.MatchString(version) {
		rest += ":" + strings.ReplaceAll(version, "+", "_") // As `helm push` writes it.
	}
	image.Reference, image.Left = repository.Reference+rest, repository.Left
	image.Partial = !exactVersion.MatchString(version) || imageref.MaskTemplates(image.Reference, " ") != image.Reference
	if repository.Mirror != "" {
		image.Mirror = repository.Mirror + rest
	}
	if resolved := in.resolve(image, func(r walk.Resolved) bool { return r.Range == version }); resolved != nil {
		in.Images = append(in.Images, resolved...)
		return
	}
	if image.Partial && image.Left == "" {
		in.Faults.Warn(image.Place, rules.ImageNotListed, "the chart "+image.Reference+" cannot be listed in full, since its version is a range or is not known",
			"pin the version, or copy each version that Flux may choose")
	}
	in.Images = append(in.Images, image)
}

func isRepository(image transform.Image) bool {
	return strings.HasPrefix(image.Object, repositoryKind+"/") && image.Field == "spec.url"
}

// listsChartsOf reports whether an image is a repository whose charts are listed, or a chart that has its own warning.
func (in Inventory) listsChartsOf(image transform.Image) bool {
	if isRepository(image) {
		return !image.Secret && slices.ContainsFunc(in.Images, func(chart transform.Image) bool {
			return !isRepository(chart) && strings.HasPrefix(chart.Mirror, image.Mirror+"/")
		})
	}
	return slices.ContainsFunc(in.Faults, func(d transform.Diagnostic) bool { return d.Place == image.Place })
}

func helmObjectsOf(result Job) (objects []helmObject) {
	if result.Units == nil {
		for _, output := range result.Outputs {
			objects = append(objects, helmObjectsIn(output, result.Changes, nil)...)
		}
	}
	for _, u := range result.Units {
		if u.IsRelease() && !u.Parent.IsKustomization() {
			objects = append(objects, madeRelease(u))
		} else if u.Result != nil {
			objects = append(objects, helmObjectsIn(u.Output, u.Result.Changes, u)...)
		}
	}
	return objects
}

// madeRelease takes a release that a template makes, and that is therefore in no output.
func madeRelease(u *walk.Unit) helmObject {
	o, applier := helmObject{Node: u.Object.Node, chart: chartOf(u.Object.Node)}, applierOf(u)
	o.cluster, o.image.Kustomization, o.image.Secret = applier.Cluster, kustomizationOf(u), applier.Output.Secret
	o.image.Place = u.Parent.Object.Place()
	if !o.image.Secret {
		o.image.Place, o.image.Release = u.Object.Place(o.chart.Get("chart")), nameOf(u.Object.Ref())
	}
	return o
}

// helmObjectsIn takes the unit of the output, if it has one.
func helmObjectsIn(output transform.Output, changes []transform.Change, u *walk.Unit) (objects []helmObject) {
	if output.Objects == 0 {
		return nil
	}
	for i, document := range yamledit.Split(yamledit.Decode(output.Data)) {
		if !strings.Contains(document.Text, repositoryKind) {
			continue
		}
		parsed, err := yamledit.Parse(document, yamledit.NoLimits())
		if err != nil || parsed.Root == nil {
			continue
		}
		for _, object := range kube.Objects(parsed.Root) {
			o := helmObject{Node: object, chart: chartOf(object), mayBeSecret: output.Secret}
			if o.chart == nil && kube.TypeOf(object).Kind != repositoryKind {
				continue
			}
			if o.chart != nil {
				o.locate(output, changes, u, i)
			}
			if u != nil {
				o.cluster = u.Cluster
			}
			objects = append(objects, o)
		}
	}
	return objects
}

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

// locate fills in the image of an object that is the document of that index in the output.
func (o *helmObject) locate(output transform.Output, changes []transform.Change, u *walk.Unit, index int) {
	name, written := cmp.Or(o.chart.Get("chart"), o.chart), o.Node
	o.image.Place = fault.At(output.Name, name.Position())
	if u != nil && u.Built != nil && index < len(u.Built.Objects) {
		written = u.Built.Objects[index]
		o.image.Place = u.Built.Locate(cmp.Or(chartOf(written).Get("chart"), written), kustomize.WholeNode)
		o.image.Kustomization, o.image.Release = kustomizationOf(u), releasesIn(u)[kube.Name(written)]
		o.image.Secret = u.Secrets.In(o.chart.String())
	}
	if u != nil || !output.Secret { // Else the name is from after substitution.
		o.image.Object = kube.Name(written)
	}
	o.image.Field = name.Path(o.Node)
	o.image.Secret = o.image.Secret || output.Secret && slices.ContainsFunc(changes, func(c transform.Change) bool {
		return c.Secret && (strings.HasPrefix(c.Field, "spec.chart") || c.Field == "spec.version")
	})
}

// resolveSources gives each OCIRepository with a range of versions the tag that was fetched for it.
func (in *Inventory) resolveSources() {
	var images []transform.Image
	for _, image := range in.Images {
		var resolved []transform.Image
		if strings.HasPrefix(image.Object, "OCIRepository/") && image.Field == "spec.url" {
			resolved = in.resolve(image, func(r walk.Resolved) bool { return r.Range != "" && strings.HasSuffix(image.Object, "/"+r.Source) })
		}
		if resolved == nil {
			images = append(images, image)
		}
		images = append(images, resolved...)
	}
	in.Images = images
}

// resolve returns a mirrored image that lacks its version with each tag that a fetch has chosen for it.
func (in *Inventory) resolve(image transform.Image, isFor func(walk.Resolved) bool) (images []transform.Image) {
	if !image.Partial || image.Mirror == "" {
		return nil
	}
	for _, r := range in.resolved {
		tagged := image
		tagged.Reference, tagged.Mirror, tagged.Partial = image.Reference+":"+r.Tag, image.Mirror+":"+r.Tag, false
		if r.Repository != image.Reference || !isFor(r) || slices.Contains(images, tagged) {
			continue
		}
		images = append(images, tagged)
		in.Faults.Warn(image.Place, rules.ImageNotListed, "the version is a range, and only "+tagged.Reference+", which it stands for now, is listed",
			"copy again when there is a later version, since Flux sees only those in the mirror; or pin the version")
	}
	return images
}
