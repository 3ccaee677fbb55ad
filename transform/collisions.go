package transform

import (
	"fmt"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/imageref"
	"github.com/flux-transform/flux-transform/internal/core/rules"
)

// collisionCheck holds the first origin of each mirrored repository.
type collisionCheck struct {
	origins  map[string]string
	reported map[string]bool
}

func newCollisionCheck() collisionCheck {
	return collisionCheck{origins: map[string]string{}, reported: map[string]bool{}}
}

// check warns where two different repositories would get one name in the mirror.
func (c collisionCheck) check(images []Image) []Diagnostic {
	var warnings []Diagnostic
	for _, image := range images {
		source, err := imageref.Parse(image.Reference)
		if err != nil || image.Mirror == "" || image.Partial && source.Version == "" {
			continue
		}
		origin, mirrored := source.CanonicalName(), imageName(image.Mirror)
		first, ok := c.origins[mirrored]
		if !ok {
			c.origins[mirrored] = origin
		} else if first != origin && !c.reported[origin] {
			c.reported[origin] = true
			warnings = append(warnings, Diagnostic{
				Place: image.Place, Severity: SeverityWarning, Rule: rules.ImageCollision,
				Message: fmt.Sprintf("%s and %s both become %s", first, origin, mirrored),
			}.advised("%s, or give each origin its own prefix with %s", advice.Pass("keep-host", ""), advice.Option("mirror", "")))
		}
	}
	return warnings
}
