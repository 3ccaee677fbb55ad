package inventory

import (
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// A SourceTransform with spec.images mirrors the files that other units then read, so those units see only the new
// names. This file traces such names back to their origins.

// traced returns the images of a unit under the names that they had before a SourceTransform mirrored them.
// It goes by the repository, since kustomize or a chart may set the tag afterwards.
func traced(found []transform.Image, u *walk.Unit) (result []transform.Image) {
	earlier := map[string]transform.Image{}
	for _, image := range applierOf(u).Upstream {
		if image.Mirror != "" {
			earlier[imageref.Of(image.Mirror).Name()] = image
		} else if name := imageref.Of(image.Reference).Name(); name != "" && earlier[name].Mirror == "" {
			earlier[name] = image
		}
	}
	for _, image := range found {
		ref := imageref.Of(image.Reference)
		switch before := earlier[ref.Name()]; {
		case before.Mirror != "":
			current := image.Reference
			image.Reference = before.Reference
			if current != before.Mirror {
				image.Reference = imageref.Of(before.Reference).Name() + ref.Version
			}
			if image.Mirror != "" { // The job's own mirror moves it once more.
				result = append(result, image)
			}
			image.Mirror, image.Left = current, ""
		case before.Left != "" && image.Left == images.ErrNoMirror.Error():
			image.Left = before.Left
		}
		result = append(result, image)
	}
	return result
}

// untraced returns what SourceTransforms mirror, and no listed image stands for: the images of charts that only the
// SourceTransform has rendered, and registries. Of one that does not build, the other references are in files that nothing applies.
func untraced(listed []transform.Image, units []*walk.Unit) (result []transform.Image) {
	isListed := map[[2]string]bool{}
	for _, image := range listed {
		isListed[[2]string{image.Reference, image.Mirror}] = true
		isListed[[2]string{imageref.Of(image.Reference).Name(), imageref.Of(image.Mirror).Name()}] = true
	}
	for _, u := range units {
		for _, image := range u.Upstream {
			pair, isOwn := [2]string{image.Reference, image.Mirror}, u.Object != nil && image.Place == u.Object.Place(u.Object.Spec("images"))
			if isOwn && image.Mirror != "" && !image.Selector && !isListed[pair] && (image.Partial || !u.Object.Spec("build").IsNull()) {
				isListed[pair], result = true, append(result, image)
			}
		}
	}
	return result
}
