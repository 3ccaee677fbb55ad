package transform

import (
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
)

// Collisions finds the names in a mirror that stand for two different repositories. A Transformer
// sees one call, and only warns; give the images of all calls to one Collisions to judge them together.
// The zero value is ready for use.
type Collisions struct {
	// origins has the first origin of each name in the mirror, and direct each name that is used as it is written.
	origins map[string]string
	direct  map[string]bool
	seen    map[[2]string]bool
}

// Check compares images with each other and with those of earlier calls. It returns an error where two repositories
// get one name. It returns a warning where two HelmRepository URLs do, since their charts may all differ, and where a
// repository gets a name that the input uses already, since that may be a copy of the same image.
func (c *Collisions) Check(images []Image) (found []Diagnostic) {
	if c.seen == nil {
		c.origins, c.direct, c.seen = map[string]string{}, map[string]bool{}, map[[2]string]bool{}
	}
	for _, image := range images {
		origin, name := repositoriesOf(image)
		// A digest alone names one image whatever the repository holds, and moves no tag.
		if name == "" || strings.HasPrefix(imageref.Of(image.Reference).Version, "@") || c.seen[[2]string{origin, name}] {
			continue
		}
		c.seen[[2]string{origin, name}] = true
		first := c.origins[name]
		switch {
		case origin == "":
			c.direct[name] = true
		case first == "":
			c.origins[name] = origin
		default:
			found = append(found, collision(image, !holdsCharts(image), fmt.Sprintf("%s and %s both become %s", first, origin, name)))
			continue
		}
		if c.direct[name] && c.origins[name] != "" {
			found = append(found, collision(image, false, fmt.Sprintf("%s becomes %s, which the input uses already", c.origins[name], name)))
		}
	}
	return found
}

func collision(image Image, isError bool, message string) Diagnostic {
	d := Diagnostic{Place: image.Place, Severity: SeverityWarning, Rule: rules.ImageCollision, Message: message}
	if isError {
		d.Severity = SeverityError
	}
	return d.advised("unless they are the same, %s, or give each origin its own prefix with %s", advice.Pass("keep-host", ""), advice.Option("mirror", ""))
}

// repositoriesOf returns the repository that an image comes from, and the one that the output names. The first is
// empty if the image is not mirrored. Both are empty if it need not be one repository: all hosts may go to one mirror.
func repositoriesOf(image Image) (origin, name string) {
	if holdsCharts(image) && image.Mirror != "" {
		ref, _ := imageref.Parse(image.Reference + imagescan.RegistryProbe) // It has been mirrored, so it is valid.
		return "oci://" + strings.TrimSuffix(ref.CanonicalName(), imagescan.RegistryProbe), "oci://" + image.Mirror
	}
	ref, err := imageref.Parse(image.Reference)
	switch {
	case err != nil, image.Partial && (image.Selector || imageref.IsHost(image.Reference)):
		return "", ""
	case image.Mirror == "":
		return "", ref.Name()
	default:
		return ref.CanonicalName(), imageref.Of(image.Mirror).Name()
	}
}

// holdsCharts reports whether an image is the URL of a source that may have many repositories below it.
func holdsCharts(image Image) bool {
	return image.Partial && strings.HasSuffix(image.Field, "spec.url") && !strings.HasPrefix(image.Object, "OCIRepository/")
}

// asWarnings lowers the severity of diagnostics in place.
func asWarnings(diagnostics []Diagnostic) []Diagnostic {
	for i := range diagnostics {
		diagnostics[i].Severity = SeverityWarning
	}
	return diagnostics
}
