package inventory

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// addressFields has, for the kinds that no mirror serves, what each is called and the path to its address.
var addressFields = map[string]struct {
	kind string
	path []string
}{
	"GitRepository": {"Git source", []string{"spec", "url"}},
	"FluxInstance":  {"Git source", []string{"spec", "sync", "url"}},
	"Bucket":        {"Bucket", []string{"spec", "endpoint"}},
}

// Outside returns what the cluster still gets from other places than the mirror.
func (in Inventory) Outside() (outside []report.Outside) {
	for _, image := range in.Images {
		if isOutside(image) {
			outside = append(outside, report.Outside{Host: originOf(image), Kind: kindOf(image), Name: cmp.Or(image.Reference, image.Object)})
		}
	}
	for o := range in.job.objects("GitRepository", "FluxInstance", "Bucket") {
		field := addressFields[kube.TypeOf(o.Node).Kind]
		address := o.Get(field.path...)
		if address.Text() == "" || strings.HasPrefix(address.Text(), "oci://") {
			continue
		}
		if o.Get("spec", "sync", "kind").Text() == "Bucket" {
			field.kind = "Bucket"
		}
		source := report.Outside{Kind: field.kind, Name: o.place.Object}
		if !o.isSecret(address) {
			source.Host = hostOf(address.Text())
		}
		outside = append(outside, source)
	}
	return outside
}

func isOutside(image transform.Image) bool { return !image.Selector && imagescan.IsPulled(image.Left) }

func kindOf(image transform.Image) string {
	switch {
	case isURLOf(repositoryKind, image):
		return "chart repository"
	case strings.HasSuffix(image.Field, ".chart"):
		return "chart"
	case strings.HasSuffix(image.Field, ".url"), strings.HasSuffix(image.Field, ".artifact"):
		return "OCI artifact"
	default:
		return "image"
	}
}

// originOf returns the host of a reference, or "" if that is not known.
func originOf(image transform.Image) string {
	if strings.Contains(image.Reference, "://") || image.Partial && imageref.IsPrefix(image.Reference) && strings.Contains(hostOf(image.Reference), ".") {
		return hostOf(image.Reference)
	}
	ref, err := imageref.Parse(image.Reference)
	if err != nil {
		return ""
	}
	return imageref.CanonicalHost(ref.Host)
}

var addressHost = regexp.MustCompile(`^(?:\w+://)?(?:[^/]*@)?([\w.-]+(?::\d+)?)(?:[/:]|$)`)

// hostOf returns the host of a URL or an endpoint without its login, or "".
func hostOf(address string) string {
	if match := addressHost.FindStringSubmatch(address); match != nil {
		return imageref.CanonicalHost(match[1])
	}
	return ""
}

// strictFaults warns of what is pulled from outside the mirror without the user's leave, and of the releases
// that were not looked into. Strict makes errors of these.
func (in Inventory) strictFaults() (faults fault.List) {
	isReported := map[transform.Place]bool{}
	for _, d := range in.job.Diagnostics {
		isReported[d.Place] = isReported[d.Place] || d.Rule == rules.ImageLeft
	}
	for _, image := range in.Images {
		if !isOutside(image) || imagescan.IsAccepted(image.Left) || isReported[image.Place] {
			continue
		}
		option := advice.Option("mirror", "")
		if strings.HasPrefix(image.Reference, "http") && isURLOf(repositoryKind, image) {
			option = advice.Option("http-charts", "")
		} else if kindOf(image) != "image" && !in.job.Settings.Images.OCISources {
			option = advice.Option("oci-sources", "")
		}
		faults.Warn(image.Place, rules.ImageLeft, cmp.Or(image.Reference, "this")+" stays outside the mirror: "+image.Left,
			"move it with %s, or %s if the cluster can reach it", option, advice.Pass("skip-image", ""))
	}
	if in.job.Settings.Charts {
		return faults
	}
	for o := range in.job.objects(releaseKind) {
		if kube.OptOutOf(o.Get("metadata"))&kube.NoMirroring == 0 {
			faults.Warn(o.place, rules.Skipped, "the release is not rendered, so the images of its chart are not known", "build it with %s", advice.Option("charts", ""))
		}
	}
	return faults
}

// outputObject is an object that a job's output holds, or that a template in it makes.
type outputObject struct {
	*yamledit.Node
	place transform.Place
	// isSecret reports whether a secret may have gone into one of its fields.
	isSecret func(*yamledit.Node) bool
}

// objects yields the objects of some of Flux's kinds.
func (j Job) objects(kinds ...string) iter.Seq[outputObject] {
	var objects []outputObject
	read := func(output transform.Output, u *walk.Unit) {
		for index, object := range fluxObjectsIn(output, kinds) {
			o := outputObject{Node: object, place: fault.At(output.Name, object.Position())}
			o.isSecret = func(n *yamledit.Node) bool {
				return output.Secret && (u != nil && (u.Built == nil || u.Secrets.In(n.Text())) ||
					slices.ContainsFunc(j.Changes, func(c transform.Change) bool { return c.Secret && c.Field == n.Path(object) }))
			}
			if u != nil && u.Built != nil && index < len(u.Built.Objects) {
				o.place = u.Built.Locate(u.Built.Objects[index], kustomize.WholeNode)
			} else if u != nil && u.Object != nil {
				o.place = u.Object.Place()
			}
			o.place.Object = kube.TypeOf(object).Kind
			if !o.isSecret(object.Get("metadata", "name")) && !o.isSecret(cmp.Or(object.Get("metadata", "namespace"), object)) {
				o.place.Object = kube.Name(object)
			}
			objects = append(objects, o)
		}
	}
	for _, u := range j.Units {
		read(u.Output, u)
		read(u.Made, u)
	}
	if j.Units == nil {
		for _, output := range j.Outputs {
			read(output, nil)
		}
	}
	return slices.Values(objects)
}

// fluxObjectsIn yields the objects of some of Flux's kinds, each with the index of its document.
func fluxObjectsIn(output transform.Output, kinds []string) iter.Seq2[int, *yamledit.Node] {
	return func(yield func(int, *yamledit.Node) bool) {
		if output.Objects == 0 {
			return
		}
		for index, document := range yamledit.Split(yamledit.Decode(output.Data)) {
			if !slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(document.Text, kind) }) {
				continue
			}
			parsed, err := yamledit.Parse(document, yamledit.NoLimits())
			if err != nil || parsed.Root == nil {
				continue
			}
			for _, object := range kube.Objects(parsed.Root) {
				t := kube.TypeOf(object)
				if slices.Contains(kinds, t.Kind) && strings.Contains(t.Group(), "fluxcd.") && object.Get("metadata", "name") != nil && !yield(index, object) {
					return
				}
			}
		}
	}
}
