package imagescan

import (
	"cmp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const writeAsOCI = "write the mirror's oci:// URL and type: oci there, or %s"

var (
	httpSource   = &Reason{Why: "HTTP repositories are mirrored only with --http-charts"}
	staysOutside = Miss("it is an HTTP repository, so the cluster gets its charts from outside the mirror", "%s, or %s if the cluster can reach it", advice.Pass("http-charts", ""), skipImage)
	keepsType    = Miss("it must also get type: oci, which cannot be added here", writeAsOCI, skipImage)
	hasTemplate  = Miss("its URL holds a placeholder, so its place in the mirror is not known", "define the variable, "+writeAsOCI, skipImage)
	hasQuery     = Miss("its URL has a query, which a registry has no place for", writeAsOCI, skipImage)
)

// helmRepository handles the URL of a HelmRepository. One of HTTP becomes one of OCI.
func (s *Scanner) helmRepository(n *yamledit.Node, p place) {
	url := n.Text()
	if !imageref.IsWeb(url) {
		s.ociSource(n, p)
		return
	}
	// A JSON patch of the URL alone relies on the type that its target is given. The proof of a render checks that.
	site := s.httpSite(n, 0, url, p, s.Removes != nil)
	if destination, ok := s.visitSource(site); ok {
		n.SetString(ociScheme + trimVersion(destination, site.probe()))
		p.object.moved = append(p.object.moved, movedSource{p.siblings, p.key(), site.Reference})
	}
}

// httpSite returns the site of an HTTP repository. Its reference holds no credential.
func (s *Scanner) httpSite(n *yamledit.Node, offset int, url string, p place, canSetType bool) Site {
	site := Site{Node: n, Offset: offset, Reference: imageref.WebRepository(url), Form: Registry, IsWeb: true}
	switch {
	case !s.HTTPCharts && !s.OCISources:
		site.Left = httpSource
	case !s.HTTPCharts:
		site.Left = staysOutside
	case imageref.HasTemplate(site.Reference):
		site.Left = hasTemplate
	case strings.Contains(url, "?"):
		site.Left = hasQuery
	case !canSetType:
		site.Left = keepsType
	}
	site.Left = cmp.Or(p.left, site.Left)
	return site
}
