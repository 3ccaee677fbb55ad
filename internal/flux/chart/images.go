package chart

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/transform"
)

// reportImages lists the references, and warns of those that may yet be pulled from their origin.
func (r *rendering) reportImages(result relocate.Result) (listed []Image) {
	place := r.place()
	for _, image := range result.Images {
		if r.Secrets.In(image.Reference) {
			image.Reference, image.Mirror, image.Secret = "", "", true
		}
		image.Object, image.Field = r.Secrets.Redact(image.Object), r.Secrets.Redact(image.Field)
		listed = append(listed, Image{
			transform.Image{Place: place, Reference: image.Reference, Mirror: image.Mirror, Left: image.Left, Partial: image.Partial, Secret: image.Secret},
			image.Object, image.Field, image.Hook,
		})
		if r.Images.HasMirror() && r.runs(image.Hook) {
			r.reportImage(image)
		}
	}
	for _, path := range result.Pins {
		if r.VersionFloats {
			r.imageLeft(fmt.Sprintf("%s is set to what version %s of the chart has, and will hold later versions back", valuePath(path), r.Chart.Version), pinTheChart)
		}
	}
	r.faults = r.faults.WithoutRepeats()
	return listed
}

const pinTheChart = "give the chart an exact version"

func (r *rendering) reportImage(image relocate.Image) {
	subject := cmp.Or(image.Reference, "a secret reference") + " in " + image.Object
	switch {
	case image.Missed && image.Reference == "" && !image.Secret:
		r.imageLeft(image.Object+" of the chart: "+image.Left, "set its image in spec.values")
	case image.Missed:
		r.imageLeft(subject+" is not mirrored: "+image.Left, "set it in the values, or %s if it is not pulled", advice.Pass("skip-image", ""))
	case image.Way > relocate.ByValues && image.Hook != "" && r.spec.Get("postRenderStrategy").IsNull():
		r.imageLeft(subject+" is moved only by a post-renderer, which helm-controller may not run on a hook before version 1.6",
			"set spec.postRenderStrategy to combined, which needs helm-controller 1.6")
	}
	if image.Way == relocate.ByPatch && r.VersionFloats {
		r.imageLeft(fmt.Sprintf("%s is moved by a patch that holds for version %s of the chart, and may fail a later one", subject, r.Chart.Version), pinTheChart)
	}
	if image.Way == relocate.ByPatch && r.firstUnknown() != nil {
		r.imageLeft(subject+" is moved by a patch that will fail the release if the values that are not at hand change its field", "add the objects of valuesFrom to the input")
	}
}

// runs is false for a test, unless the release asks for tests.
func (r *rendering) runs(hook string) bool {
	for event := range strings.SplitSeq(hook, ",") {
		if !strings.HasPrefix(strings.TrimSpace(event), "test") {
			return true
		}
	}
	return isTrue(r.spec.Get("test", "enable"))
}

func (r *rendering) imageLeft(message, fix string, terms ...advice.Term) {
	report := r.faults.Warn
	if r.Images.StrictImages {
		report = r.faults.Error
	}
	report(r.place(), rules.ImageLeft, message, fix, terms...)
}
