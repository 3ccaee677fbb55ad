package transform

import (
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/imageref"
	"github.com/flux-transform/flux-transform/internal/core/imagescan"
	"github.com/flux-transform/flux-transform/internal/core/rules"
)

// move is a repository and its name in the mirror.
type move struct {
	place            Place
	origin, mirrored string
}

// moveOf returns false for a site that need not be one repository. All registries may well go to one mirror.
func moveOf(site imagescan.Site, mirrored string) (move, bool) {
	if site.IsSource && site.Form == imagescan.Registry {
		host, _, _ := strings.Cut(site.Reference, "/")
		return move{origin: "oci://" + imageref.CanonicalHost(host) + site.Reference[len(host):], mirrored: "oci://" + mirrored}, true
	}
	source, err := imageref.Parse(site.Reference)
	if err != nil || site.Form == imagescan.Registry || site.Form == imagescan.OverrideName && source.Version == "" {
		return move{}, false
	}
	return move{origin: source.CanonicalName(), mirrored: imageName(mirrored)}, true
}

// collisionCheck holds the first origin of each mirrored repository.
type collisionCheck struct {
	origins  map[string]string
	reported map[string]bool
}

func newCollisionCheck() collisionCheck {
	return collisionCheck{origins: map[string]string{}, reported: map[string]bool{}}
}

// check warns where two different repositories would get one name in the mirror.
func (c collisionCheck) check(moves []move) []Diagnostic {
	var warnings []Diagnostic
	for _, m := range moves {
		first, ok := c.origins[m.mirrored]
		if !ok {
			c.origins[m.mirrored] = m.origin
		} else if first != m.origin && !c.reported[m.origin] {
			c.reported[m.origin] = true
			warnings = append(warnings, Diagnostic{
				Place: m.place, Severity: SeverityWarning, Rule: rules.ImageCollision,
				Message: fmt.Sprintf("%s and %s both become %s", first, m.origin, m.mirrored),
			}.advised("%s, or give each origin its own prefix with %s", advice.Pass("keep-host", ""), advice.Option("mirror", "")))
		}
	}
	return warnings
}
