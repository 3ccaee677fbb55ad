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
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Job is what a job has worked out. Units is nil for a render.
type Job struct {
	Settings config.Settings
	Units    []*walk.Unit
	Outputs  []transform.Output
	Changes  []transform.Change
	Images   []transform.Image
	// Diagnostics are those that it has so far.
	Diagnostics fault.List
}

// Inventory is what a job's output pulls.
type Inventory struct {
	Images []transform.Image
	// Faults are about what cannot be listed.
	Faults fault.List
	job    Job
	// proved knows the references that kustomize replaces, in a job that does not run it.
	proved proof.Outcome
	// resolved has the tags that fetches have chosen, by their repository.
	resolved map[string][]walk.Resolved
}

// Of lists what a job pulls. For a render, the list may be the job's own.
func Of(j Job, proved proof.Outcome) Inventory {
	in := Inventory{job: j, proved: proved, resolved: map[string][]walk.Resolved{}}
	var found []transform.Image
	for _, u := range j.Units {
		found = append(found, traced(imagesOf(u), u)...)
		for _, r := range u.Resolved {
			in.resolved[r.Repository] = append(in.resolved[r.Repository], r)
		}
	}
	if j.Units == nil {
		found = append(slices.Clip(j.Images), proved.Beyond(j.Images)...)
	} else {
		found = slices.Concat(in.completeTemplates(found), untraced(found, j.Units))
	}
	found = append(found, extraImages(j.Settings)...)
	isMovedSource := func(image transform.Image) bool { return image.Mirror != "" && image.Kind != "" }
	if !j.Settings.Images.OCISources && !j.Settings.Images.HTTPCharts && !slices.ContainsFunc(found, isMovedSource) {
		in.Images = found
		return in
	}
	for _, image := range found {
		in.addTags(image, func(r walk.Resolved) bool {
			return image.Kind == images.Artifact && r.Range != "" && strings.HasSuffix(image.Object, "/"+r.Source)
		})
	}
	in.addCharts()
	return in
}

// extraImages returns the images that the user adds to the list.
func extraImages(settings config.Settings) (extras []transform.Image) {
	mirror, _ := images.New(settings.Images) // The settings have been checked.
	for _, reference := range settings.ExtraImage {
		move := imagescan.Site{Reference: reference}.MoveTo(mirror)
		image := transform.Image{Reference: reference, Mirror: move.Name}
		if move.Left != nil {
			image.Mirror, image.Left = "", move.Left.Why
		}
		extras = append(extras, image)
	}
	return extras
}

// isBelow reports whether a whole reference is one of those that a part stands for: a registry, a hub or a repository.
func isBelow(part, whole string) bool {
	name, ref := imageref.Of(whole).CanonicalName(), imageref.Of(part)
	return name == ref.CanonicalName() ||
		strings.HasPrefix(name, strings.TrimSuffix(imageref.Of(part+imagescan.RegistryProbe).CanonicalName(), imagescan.RegistryProbe)+"/")
}

// imagesOf returns the images of a unit, each with its Kustomization and its release.
func imagesOf(u *walk.Unit) (found []transform.Image) {
	if u.Result == nil {
		return nil
	}
	kustomization, releases := kustomizationOf(u), map[string]string{}
	for i := range u.Names {
		if name := releaseAt(u, i); name != "" {
			releases[kube.Name(u.Built.Objects[i])] = name
		}
	}
	for _, image := range u.Result.Images {
		image.Kustomization, image.Release = kustomization, releases[image.Object]
		if u.IsRelease() {
			image.Release = u.Parent.Secrets.Redact(nameOf(u.Object.Ref()))
		}
		found = append(found, image)
	}
	return found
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

// releaseAt returns the name in the cluster of a unit's object, if that is a HelmRelease.
func releaseAt(u *walk.Unit, index int) string {
	if index >= len(u.Names) || u.Names[index].Kind != releaseKind {
		return ""
	}
	return u.Secrets.Redact(nameOf(u.Names[index]))
}

func nameOf(ref kube.Ref) string { return strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/") }

// Named returns the mirrored images whose full names are known.
func (in Inventory) Named() []transform.Image {
	return slices.DeleteFunc(slices.Clone(in.Images), func(image transform.Image) bool { return image.Mirror == "" || image.Partial })
}

// Unnamed returns the inventory's faults, and a warning for each mirrored image whose full name is not known.
// consequence completes "the reference is mirrored but". With Strict, it adds all else that the mirror's list lacks.
func (in Inventory) Unnamed(consequence string) fault.List {
	const byFullNames = "name each image that it stands for with %s"
	extraImage := advice.Option("extra-image", "")
	// A repository needs no warning if charts in it are listed, nor does a chart that has one of its own.
	holdsCharts, isReported := map[string]bool{}, map[transform.Place]bool{}
	for _, image := range in.Images {
		for i, c := range image.Mirror {
			if c == '/' && image.Kind != images.ChartRepository {
				holdsCharts[image.Mirror[:i]] = true
			}
		}
	}
	for _, d := range in.Faults {
		isReported[d.Place] = true
	}
	faults := slices.Clone(in.Faults)
	if in.job.Settings.Strict {
		faults = append(faults, in.strictFaults()...)
	}
	for _, image := range in.Images {
		message := "the reference is mirrored but " + consequence + ", since its full name is not in the YAML, which has only " + image.Reference
		switch {
		case image.Left != "", image.Selector, !image.Partial && !image.Secret, isReported[image.Place]:
		case image.Kind == images.ChartRepository && !image.Secret && holdsCharts[image.Mirror]:
		case image.Secret:
			faults.Warn(image.Place, rules.ImageNotListed, "the reference is mirrored but "+consequence+", since it is secret",
				byFullNames+", and %s", extraImage, advice.Pass("ignore", rules.ImageNotListed+":FILE"))
		case slices.ContainsFunc(in.job.Settings.ExtraImage, func(extra string) bool { return isBelow(image.Reference, extra) }):
		case image.Kind == images.ChartRepository:
			if in.job.Settings.Mode != config.Recursive { // Else no release uses it, and nothing is pulled from it.
				faults.Warn(image.Place, rules.ImageNotListed, "no chart of "+image.Reference+" is listed, since no release in the input uses it",
					"add its releases to the input, or %s", advice.Pass("ignore", rules.ImageNotListed+":FILE"))
			}
		case image.Kind == images.Artifact && !imageref.HasTemplate(image.Reference) && (!in.job.Settings.Fetch || !in.job.Settings.Charts):
			faults.Warn(image.Place, rules.ImageNotListed, message, fixRange+", or "+byFullNames, advice.Option("fetch", ""), advice.Option("charts", ""), extraImage)
		case strings.HasPrefix(image.Object, releaseKind) && !in.job.Settings.Charts:
			faults.Warn(image.Place, rules.ImageNotListed, message, byFullNames+", or %s", extraImage, advice.Pass("charts", ""))
		default:
			faults.Warn(image.Place, rules.ImageNotListed, message, byFullNames, extraImage)
		}
	}
	return faults.WithoutRepeats()
}
