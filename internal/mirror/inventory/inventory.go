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
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

// Job is what a job has worked out. Units is nil for a render.
type Job struct {
	Settings config.Settings
	Units    []*walk.Unit
	Outputs  []transform.Output
	Changes  []transform.Change
	Images   []transform.Image
}

// Inventory is what a job's output pulls.
type Inventory struct {
	Images []transform.Image
	// Faults are about what cannot be listed.
	Faults fault.List
	// proved knows the references that kustomize replaces, in a job that does not run it.
	proved proof.Outcome
	// resolved has the tags that fetches have chosen, by their repository.
	resolved map[string][]walk.Resolved
}

// Of lists what a job pulls.
func Of(j Job, proved proof.Outcome) Inventory {
	in := Inventory{proved: proved, resolved: map[string][]walk.Resolved{}}
	var images []transform.Image
	if j.Units == nil {
		images = slices.Concat(j.Images, proved.Beyond(j.Images))
	}
	for _, u := range j.Units {
		images = append(images, imagesOf(u)...)
		for _, r := range u.Resolved {
			in.resolved[r.Repository] = append(in.resolved[r.Repository], r)
		}
	}
	if !j.Settings.Images.OCISources && !j.Settings.Images.HTTPCharts {
		in.Images = images
		return in
	}
	for _, image := range images {
		in.addTags(image, func(r walk.Resolved) bool {
			return (isURLOf("OCIRepository", image) || image.Field == imagescan.InlineURL) && r.Range != "" && strings.HasSuffix(image.Object, "/"+r.Source)
		})
	}
	in.addCharts(j.helmObjects())
	return in
}

// imagesOf returns the images of a unit, each with its Kustomization and its release.
func imagesOf(u *walk.Unit) (images []transform.Image) {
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
		images = append(images, image)
	}
	return images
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
// consequence completes "the reference is mirrored but".
func (in Inventory) Unnamed(consequence string) fault.List {
	const byFullNames = "copy the images that it stands for by their full names"
	// A repository needs no warning if charts in it are listed, nor does a chart that has one of its own.
	holdsCharts, isReported := map[string]bool{}, map[transform.Place]bool{}
	for _, image := range in.Images {
		for i, c := range image.Mirror {
			if c == '/' && !isURLOf(repositoryKind, image) {
				holdsCharts[image.Mirror[:i]] = true
			}
		}
	}
	for _, d := range in.Faults {
		isReported[d.Place] = true
	}
	faults, message := slices.Clone(in.Faults), "the reference is mirrored but "+consequence+", since its full name is not in the YAML or is secret"
	for _, image := range in.Images {
		switch {
		case image.Left != "", image.Selector, !image.Partial && !image.Secret, isReported[image.Place]:
		case isURLOf(repositoryKind, image) && !image.Secret && holdsCharts[image.Mirror]:
		case strings.HasPrefix(image.Object, releaseKind) && !image.Secret:
			faults.Warn(image.Place, rules.ImageNotListed, message, byFullNames+", or %s", advice.Pass("charts", ""))
		default:
			faults.Warn(image.Place, rules.ImageNotListed, message, byFullNames)
		}
	}
	return faults.WithoutRepeats()
}
