package inventory

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

// A ResourceSet is mirrored as it is written, so its references may lack what its inputs fill in. A recursive run knows
// what the templates make. This file takes the full names from there.

// madeFile is the name under which the objects of a ResourceSet are scanned.
const madeFile = "made.yaml"

// completeTemplates replaces each part of a name in a ResourceSet by the references that are made of it.
// It warns of an image that a template takes from an input that was not mirrored.
func (in *Inventory) completeTemplates(found []transform.Image) []transform.Image {
	for _, u := range in.job.Units {
		if u.Made.Objects == 0 || u.Made.Secret || !u.Parent.IsKustomization() {
			continue
		}
		name, kustomization, made := u.Object.Place().Object, kustomizationOf(u), in.job.madeImages(u)
		var completed, written []transform.Image
		for _, image := range found {
			isOwn := image.Object == name && image.Kustomization == kustomization
			isProvided := strings.HasPrefix(image.Object, "ResourceSetInputProvider/")
			if isOwn || isProvided {
				written = append(written, image)
			}
			entries := []transform.Image{image}
			if (isOwn || isProvided) && image.Mirror != "" && !image.Selector && (image.Partial || !imageref.HasVersion(image.Reference)) {
				entries = fullNames(image, made)
			}
			if isProvided && entries[0] != image { // Another set may add another tag to it.
				entries = append(entries, image)
			}
			completed = append(completed, entries...)
		}
		found = completed
		in.checkInputs(u.Object, written, made)
	}
	return found
}

// madeImages returns the images of what a ResourceSet makes. For a release that was rendered, they are those of its chart.
func (j Job) madeImages(set *walk.Unit) (made []transform.Image) {
	isRendered := map[string]bool{}
	for _, u := range j.Units {
		if u.Parent == set && u.Release != nil {
			made, isRendered[kube.Name(u.Object.Node)] = append(made, u.Result.Images...), true
		}
	}
	lister, _ := transform.New(transform.Options{Images: j.Settings.Images, Limits: j.Settings.Limits}) // The settings have been checked.
	for _, image := range lister.ListImages([]transform.File{{Name: madeFile, Data: set.Made.Data}}).Images {
		if !image.Selector && (!isRendered[image.Object] || image.Field == imagescan.InlineURL) {
			made = append(made, image)
		}
	}
	return made
}

// fullNames returns an entry for each reference that is made of a part of a name. It returns the part itself unless all are known.
func fullNames(part transform.Image, made []transform.Image) (full []transform.Image) {
	for _, image := range made {
		rest, isMade := cutWritten(image.Reference, part.Reference)
		if !isMade { // A build renders a release with the names in the mirror.
			rest, isMade = cutWritten(image.Reference, part.Mirror)
		}
		if !isMade {
			continue
		}
		whole := part
		whole.Reference, whole.Mirror, whole.Partial = beforeTemplate(part.Reference)+rest, beforeTemplate(part.Mirror)+rest, false
		if _, err := imageref.Parse(whole.Reference); err != nil || image.Partial {
			return []transform.Image{part}
		}
		if !slices.Contains(full, whole) {
			full = append(full, whole)
		}
	}
	if full == nil {
		return []transform.Image{part}
	}
	return full
}

func beforeTemplate(written string) string {
	before, _, _ := strings.Cut(written, "<<")
	return before
}

// cutWritten returns what a template or a chart has added to a written name, and whether the reference is made of that name.
func cutWritten(reference, written string) (rest string, ok bool) {
	start := beforeTemplate(written)
	rest, ok = strings.CutPrefix(reference, start)
	return rest, ok && start != "" && (start != written || rest == "" || strings.ContainsAny(rest[:1], ":@/"))
}

// checkInputs warns of each image in a ResourceSet's objects that is made of none of the written ones.
func (in *Inventory) checkInputs(set *walk.Object, written, made []transform.Image) {
	for _, image := range made {
		isWritten := slices.ContainsFunc(written, func(other transform.Image) bool {
			_, isMade := cutWritten(image.Reference, other.Reference)
			return isMade
		})
		if image.File == madeFile && image.Mirror != "" && !isWritten {
			in.Faults.Warn(set.Place(set.Spec("inputs")), rules.ImageLeft, image.Reference+" is not mirrored: a template makes it from an input that is not known to be an image",
				"write its host and name in the template, or name the input with %s", advice.Option("image-path", "ResourceSet:spec.inputs[].NAME"))
		}
	}
}
