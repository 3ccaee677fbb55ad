package imagescan

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// ociSource handles the URL of a Flux source.
func (s *Scanner) ociSource(n *yamledit.Node, p place) {
	const scheme = "oci://"
	address, ok := strings.CutPrefix(n.Text(), scheme)
	if !ok {
		return
	}
	address = strings.TrimSuffix(address, "/")
	site := Site{Node: n, Offset: len(scheme), Reference: address, Form: Registry, Left: p.left}
	if !s.OCISources {
		site.Left = ociSource
	}
	if p.object.root.Get("kind").Text() == "OCIRepository" {
		p.siblings, site.Form = p.siblings.Get("ref"), Repository
		if version := p.version(); version != "" {
			site.Reference, site.Form = address+version, Whole
		}
	}
	if site.Form == Registry {
		patch(n, s.mirrorRegistry(site))
	} else {
		patch(n, s.mirror(site, address))
	}
}
