package job

import (
	"context"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/proof"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	releaseKind = "HelmRelease"
	byFullNames = "copy the images that it stands for by their full names"
)

// inventory is what a job's output pulls.
type inventory struct {
	images []transform.Image
	// proved tells the references that kustomize replaces, in a job that does not run it.
	proved proof.Outcome
	// resolved has the tags that fetches have chosen.
	resolved []walk.Resolved
	// faults are about what cannot be listed.
	faults fault.List
}

// ListImages finds what a job's input pulls. It has no output. With wantsPairs, it warns of each image that has no full name.
func ListImages(ctx context.Context, request Request, wantsPairs bool) *Result {
	result, found := takeInventory(ctx, request)
	switch {
	case result.Diagnostics.Failed():
	case request.Settings.VerifyImages:
		result.report(verify(ctx, request, found))
	case wantsPairs:
		result.report(found.unnamed("has no pair"))
	default:
		result.report(found.faults)
	}
	return result
}

func takeInventory(ctx context.Context, request Request) (*Result, inventory) {
	request.Settings.Output, request.Settings.ListImages, request.Settings.OmitChanges = "", true, false
	result, p := produce(ctx, request)
	var proved proof.Outcome
	if !result.Diagnostics.Failed() {
		result.checkCollisions(request, &imagescan.Collisions{})
		proved = p.prove(ctx) // Its faults are about files that are not written here.
	}
	found := inventoryOf(result, proved)
	result.Images = found.images
	return result, found
}

func inventoryOf(result *Result, proved proof.Outcome) inventory {
	found := inventory{proved: proved}
	if result.units == nil {
		found.images = slices.Concat(result.Images, proved.Beyond(result.Images))
	} else {
		found.images = imagesOfUnits(result.units)
	}
	if result.Settings.Images.OCISources {
		for _, u := range result.units {
			found.resolved = append(found.resolved, u.Resolved...)
		}
		found.resolveSources()
		found.addCharts(result)
	}
	return found
}

// imagesOfUnits gives each image its Kustomization and its release.
func imagesOfUnits(units []*walk.Unit) (all []transform.Image) {
	for _, u := range units {
		if u.Result == nil {
			continue
		}
		kustomization, releases := kustomizationOf(u), releasesIn(u)
		for _, image := range u.Result.Images {
			image.Kustomization, image.Release = kustomization, releases[image.Object]
			if u.IsRelease() {
				image.Release = u.Parent.Secrets.Redact(nameOf(u.Object.Ref()))
			}
			all = append(all, image)
		}
	}
	return all
}

// applierOf returns the Kustomization that a unit is, or comes from.
func applierOf(u *walk.Unit) *walk.Unit {
	for !u.IsKustomization() && u.Parent != nil {
		u = u.Parent
	}
	return u
}

func kustomizationOf(u *walk.Unit) string {
	applier := applierOf(u)
	return applier.Secrets.Redact(applier.Folder)
}

// releasesIn returns the names of a unit's HelmReleases in the cluster, by those that places have for them.
func releasesIn(u *walk.Unit) map[string]string {
	releases := map[string]string{}
	for i, ref := range u.Names {
		if ref.Kind == releaseKind && u.Built != nil {
			releases[kube.Name(u.Built.Objects[i])] = u.Secrets.Redact(nameOf(ref))
		}
	}
	return releases
}

func nameOf(ref kube.Ref) string { return strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/") }

// named returns the mirrored images that can be asked for by their names.
func (in inventory) named() []transform.Image {
	return slices.DeleteFunc(slices.Clone(in.images), func(image transform.Image) bool { return image.Mirror == "" || image.Partial })
}

// unnamed adds to the inventory's faults one for each other mirrored image, with what follows for it.
func (in inventory) unnamed(consequence string) fault.List {
	faults := slices.Clone(in.faults)
	for _, image := range in.images {
		if image.Left != "" || image.Selector || !image.Partial && !image.Secret || in.listsChartsOf(image) {
			continue
		}
		message := "this is mirrored and " + consequence + ", since its full name is not in the YAML or is secret"
		if strings.HasPrefix(image.Object, releaseKind) && !image.Secret {
			faults.Warn(image.Place, rules.ImageNotListed, message, byFullNames+", or %s", advice.Pass("charts", ""))
		} else {
			faults.Warn(image.Place, rules.ImageNotListed, message, byFullNames)
		}
	}
	return faults.WithoutRepeats()
}

// report adds diagnostics that come after those of the transform.
func (r *Result) report(faults fault.List) {
	r.Diagnostics = append(r.Diagnostics, judge(r.Settings, faults, nil)...)
}
