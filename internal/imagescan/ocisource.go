package imagescan

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const ociScheme = "oci://"

// ociSource handles the URL of a Flux source.
func (s *Scanner) ociSource(n *yamledit.Node, p place) {
	address, ok := strings.CutPrefix(n.Text(), ociScheme)
	if !ok {
		return
	}
	address = strings.TrimSuffix(address, "/")
	if s.Removes == nil && hostFieldsOf(p.object.root.Get("spec")) != nil {
		p.left = cmp.Or(p.left, keepsLogin)
	}
	if edits := s.mirrorSource(s.sourceSite(n, len(ociScheme), address, p), p); edits != nil {
		patch(n, edits)
		p.object.sourceAddress = address
	}
}

func (s *Scanner) mirrorSource(site Site, p place) []yamledit.Edit {
	if p.object.root.Get("kind").Text() != "OCIRepository" {
		return s.mirrorRegistry(site)
	}
	address := site.Reference
	p.siblings, site.Form = p.siblings.Get("ref"), Repository
	version := p.version()
	switch {
	case p.siblings.Get("semver").Text() != "" && p.siblings.Get("digest").Text() == "": // In Flux, a range wins over a tag.
	case p.siblings == nil && p.object.root.Get("spec", "interval") != nil: // It is no patch, and Flux takes latest.
		site.Form = Whole
	case version != "":
		site.Reference, site.Form = address+version, Whole
	}
	return s.mirror(site, address)
}

func (s *Scanner) sourceSite(n *yamledit.Node, offset int, address string, p place) Site {
	site := Site{Node: n, Offset: offset, Reference: address, Form: Registry, Left: p.left}
	switch _, err := imageref.Parse(address + RegistryProbe); {
	case !s.OCISources:
		site.Left = ociSource
	case site.Left == nil && errors.Is(err, imageref.ErrTemplate):
		site.Left = unresolved
	}
	return site
}

var (
	sourceKind = regexp.MustCompile(`(?m)^[ \t-]*kind: *["']?(\w+)`)
	urlKey     = regexp.MustCompile(`^[ \t]*url: *["']?$`)
)

// isSourceURL reports whether the word at offset is the URL of a Flux source in text that
// is not YAML, such as the template of a ResourceSet. The last kind before it tells.
func isSourceURL(text string, offset int) bool {
	before := text[:offset]
	if !urlKey.MatchString(before[strings.LastIndexByte(before, '\n')+1:]) {
		return false
	}
	before = before[max(0, strings.LastIndex(before, "apiVersion:")):]
	kind := sourceKind.FindStringSubmatch(before)
	return kind != nil && (kind[1] == "OCIRepository" || kind[1] == "HelmRepository")
}
