package imagescan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Use is an image as a transform lists it. The fields are those of transform.Image.
type Use struct {
	Reference, Mirror, Object, Field string
	Kind                             images.Kind
	Partial, Selector                bool
}

// Collisions finds the names in a mirror that stand for two different repositories. The zero value is ready for use.
type Collisions struct {
	// origins has the repositories that get each name. An empty one stands for the name itself, used as it is written.
	origins map[string][]string
}

// Add compares an image with the earlier ones, and describes its collision, if it has one. That is
// certain where two repositories get one name. It is not where two HelmRepository URLs do, since their charts
// may all differ, nor where the input uses the name already, since that may be a copy of the same image.
func (c *Collisions) Add(image Use) (message string, isCertain bool) {
	origin, name := image.repositories()
	earlier := c.origins[name]
	// A digest alone names one image whatever the repository holds, and moves no tag.
	if name == "" || strings.HasPrefix(imageref.Of(image.Reference).Version, "@") || slices.Contains(earlier, origin) {
		return "", false
	}
	if c.origins == nil {
		c.origins = map[string][]string{}
	}
	c.origins[name] = append(earlier, origin)
	switch first := cmp.Or(earlier...); {
	case earlier == nil:
		return "", false
	case first != "" && origin != "":
		return fmt.Sprintf("%s and %s both become %s", first, origin, name), image.Kind != images.ChartRepository
	default:
		return fmt.Sprintf("%s becomes %s, which the input uses already", first+origin, name), false
	}
}

// repositories returns the repository that an image comes from, and the one that the output names. The first is
// empty if the image is not mirrored. Both are empty if it need not be one repository: all hosts may go to one mirror.
func (image Use) repositories() (origin, name string) {
	if address, isWeb := imageref.CutWeb(image.Reference); isWeb { // Both schemes lead to one repository.
		image.Reference = strings.ToLower(address)
	}
	if image.Kind == images.ChartRepository && image.Mirror != "" {
		return ociScheme + strings.TrimSuffix(imageref.CanonicalPrefix(image.Reference), "/"), ociScheme + image.Mirror
	}
	ref, err := imageref.Parse(image.Reference)
	switch {
	case err != nil, image.Partial && (image.Selector || imageref.IsHost(image.Reference)), image.Pattern() != nil:
		return "", ""
	case image.Mirror == "":
		return "", ref.Name()
	default:
		return ref.CanonicalName(), imageref.Of(image.Mirror).Name()
	}
}
