package proof

import (
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// sources holds the evidence for which Flux source the tree is, since no file says so. A source is known by KIND/NAME.
type sources struct {
	// own are those that are most likely the tree.
	own map[string]bool
	// fits has those of which a Kustomization names a folder that the tree has, other than the top.
	fits map[string]bool
	urls map[string]string
}

func sourceKey(ref *yamledit.Node) string {
	return ref.Get("kind").Text() + "/" + ref.Get("name").Text()
}

func (p *prover) readSources() sources {
	s := sources{own: map[string]bool{}, fits: map[string]bool{}, urls: map[string]string{}}
	for _, entry := range p.entries {
		if !layout.HasManifestExtension(entry.Name) {
			continue
		}
		for _, object := range p.objectsOfGroup(kube.SourceGroup, entry.Text) {
			if kind, url := kube.TypeOf(object), object.Get("spec", "url").Text(); kind.Group() == kube.SourceGroup && url != "" {
				s.urls[kind.Kind+"/"+object.Get("metadata", "name").Text()] = strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git")
			}
		}
		for _, flux := range fluxKustomizations(p.objectsOfGroup(kube.FluxKustomizationGroup, entry.Text), nil) {
			ref, specPath := flux.Object.Get("spec", "sourceRef"), source.Clean(flux.Object.Get("spec", "path").Text())
			if ref.Get("name").Text() == kube.FluxSystem {
				s.own[sourceKey(ref)] = true
			}
			if specPath != "." && p.folders()[specPath] != "" {
				s.fits[sourceKey(ref)] = true
			}
		}
	}
	if len(s.own) == 0 {
		s.own = s.fits
	}
	return s
}

// isForeign reports whether another source is more likely the tree. In doubt it is false, so that the proof is made.
func (s sources) isForeign(ref *yamledit.Node) bool {
	key := sourceKey(ref)
	switch {
	case len(s.own) == 0 || s.own[key]:
		return false
	case s.urls[key] == "":
		return !s.fits[key]
	default:
		return !slices.ContainsFunc(slices.Collect(maps.Keys(s.own)), func(own string) bool { return s.urls[own] == s.urls[key] })
	}
}
