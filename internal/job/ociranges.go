package job

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/transform"
)

// resolveSources gives each OCIRepository with a range of versions the tag that was fetched for it.
func (in *inventory) resolveSources() {
	var images []transform.Image
	for _, image := range in.images {
		var resolved []transform.Image
		if strings.HasPrefix(image.Object, "OCIRepository/") && image.Field == "spec.url" {
			resolved = in.resolve(image, func(r walk.Resolved) bool { return r.Range != "" && strings.HasSuffix(image.Object, "/"+r.Source) })
		}
		if resolved == nil {
			images = append(images, image)
		}
		images = append(images, resolved...)
	}
	in.images = images
}

// resolve returns a mirrored image that lacks its version with each tag that a fetch has chosen for it.
func (in *inventory) resolve(image transform.Image, isFor func(walk.Resolved) bool) (images []transform.Image) {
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
		in.faults.Warn(image.Place, rules.ImageNotListed, "the version is a range, and only "+tagged.Reference+", which it stands for now, is listed",
			"copy again when there is a later version, since Flux sees only those in the mirror; or pin the version")
	}
	return images
}
