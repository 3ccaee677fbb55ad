package job

import (
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/proof"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/transform"
)

// CheckCollisions fails each job that gives an image a name which an earlier job gives to another.
func (all Results) CheckCollisions() {
	if len(all) < 2 || all.Failed() {
		return
	}
	var collisions imagescan.Collisions
	for _, result := range all {
		result.checkCollisions("", &collisions)
	}
}

// checkCollisions reports the images of a job that get the same name in the mirror. The job must have no error yet.
// workDir is that of its request.
func (r *Result) checkCollisions(workDir string, collisions *imagescan.Collisions) {
	if !r.Settings.Images.HasMirror() {
		return
	}
	var found fault.List
	for _, image := range r.comparableImages() {
		message, isCertain := collisions.Add(useOf(image))
		if message == "" {
			continue
		}
		if workDir != "" && filepath.IsAbs(image.File) { // The user's globs name the files of the work tree.
			image.File = tree.Shorten(workDir, image.File)
		}
		found.Warn(image.Place, rules.ImageCollision, message, "%s, or give each origin its own prefix with %s; if they are the same image, %s",
			advice.Pass("keep-host", ""), advice.Option("mirror", ""), advice.Pass("ignore", rules.ImageCollision))
		if isCertain {
			found.Last().Severity = transform.SeverityError
		}
	}
	// This replaces the warnings of single transforms.
	r.Diagnostics = slices.DeleteFunc(r.Diagnostics, func(d transform.Diagnostic) bool { return d.Rule == rules.ImageCollision })
	r.Diagnostics = append(r.Diagnostics, r.Settings.Judge(found, func(transform.Diagnostic) bool { return true })...)
}

func useOf(image transform.Image) imagescan.Use {
	return imagescan.Use{Reference: image.Reference, Mirror: image.Mirror, Object: image.Object, Field: image.Field, Kind: image.Kind, Partial: image.Partial, Selector: image.Selector}
}

// comparableImages returns a job's images and charts. A release that a template makes is rendered with
// the names that the template has been given, and those are left out: they are not the user's own.
func (r *Result) comparableImages() []transform.Image {
	isMade := map[transform.Place]bool{}
	for _, u := range r.Units {
		if u.IsRelease() && !u.Parent.IsKustomization() && u.Result != nil && !r.Settings.ListImages {
			for _, image := range u.Result.Images {
				isMade[image.Place] = true
			}
		}
	}
	return slices.DeleteFunc(inventoryOf(r, proof.Outcome{}).Images, func(image transform.Image) bool { return image.Mirror == "" && isMade[image.Place] })
}
