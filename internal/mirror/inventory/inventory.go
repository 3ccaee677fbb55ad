// Package inventory lists the images and the charts that a job's output pulls, and asks the mirror for them.
package inventory

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/proof"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	releaseKind = "HelmRelease"
	byFullNames = "copy the images that it stands for by their full names"
)

// Inventory is what a job's output pulls.
type Inventory struct {
	Images []transform.Image
	// proved tells the references that kustomize replaces, in a job that does not run it.
	proved proof.Outcome
	// resolved has the tags that fetches have chosen.
	resolved []walk.Resolved
	// Faults are about what cannot be listed.
	Faults fault.List
}

// Job is what a job has worked out. A build has Units, and a render the other results.
type Job struct {
	Settings config.Settings
	Units    []*walk.Unit
	Outputs  []transform.Output
	Changes  []transform.Change
	Images   []transform.Image
}

// Of lists what a job pulls.
func Of(result Job, proved proof.Outcome) Inventory {
	found := Inventory{proved: proved}
	if result.Units == nil {
		found.Images = slices.Concat(result.Images, proved.Beyond(result.Images))
	} else {
		found.Images = imagesOfUnits(result.Units)
	}
	if result.Settings.Images.OCISources {
		for _, u := range result.Units {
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

// Named returns the mirrored images that can be asked for by their names.
func (in Inventory) Named() []transform.Image {
	return slices.DeleteFunc(slices.Clone(in.Images), func(image transform.Image) bool { return image.Mirror == "" || image.Partial })
}

// Unnamed adds to the inventory's faults one for each other mirrored image, with what follows for it.
func (in Inventory) Unnamed(consequence string) fault.List {
	faults := slices.Clone(in.Faults)
	for _, image := range in.Images {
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
