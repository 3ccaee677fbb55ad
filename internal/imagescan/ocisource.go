package imagescan

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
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
	site := s.sourceSite(n, len(ociScheme), address, p)
	if p.object.root.Get("kind").Text() == "OCIRepository" {
		site = withRef(site, p)
	}
	if edits := s.mirror(site, address); edits != nil {
		n.Patch(edits)
		p.object.sourceAddress = address
	}
}

// withRef gives the site of an OCIRepository's URL the version that the source pulls, if it names one.
func withRef(site Site, p place) Site {
	p.siblings, site.Form = p.siblings.Get("ref"), Repository
	switch version := p.version(); {
	case p.siblings.Get("semver").Text() != "" && p.siblings.Get("digest").Text() == "": // In Flux, a range wins over a tag.
	case version != "", p.siblings == nil && p.object.root.Get("spec", "interval") != nil: // Without a ref, Flux takes latest, unless this is a patch.
		site.Reference, site.Form = site.Reference+version, Whole
	}
	return site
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
	urlKey     = regexp.MustCompile(`^([ \t]*)url: *["']?$`)
)

// sourceAt reports whether the word at offset is the URL of a Flux source in text that is not YAML, such as the
// template of a ResourceSet, and whether that source sets one of the hostFields. A source runs from one apiVersion to the next.
func sourceAt(text string, offset int) (isURL, hasHostField bool) {
	before := text[:offset]
	key := urlKey.FindStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:])
	if key == nil {
		return false, false
	}
	indent, before := key[1], before[max(0, strings.LastIndex(before, "apiVersion:")):]
	if kind := sourceKind.FindStringSubmatch(before); kind == nil || kind[1] != "OCIRepository" && kind[1] != "HelmRepository" {
		return false, false
	}
	after, _, _ := strings.Cut(text[offset:], "apiVersion:")
	return true, slices.ContainsFunc(strings.Split(before+after, "\n"), func(line string) bool {
		key, value, _ := strings.Cut(strings.TrimPrefix(line, indent), ":")
		return isHostField(key, strings.TrimSpace(value))
	})
}

// hostFields are the fields of a source's spec that are about the host in its URL, each with the value that says
// nothing. source-controller would use them on any host. Those that stay are not tied to one: a proxy belongs to the
// cluster's network, and the pull secrets of a service account name their hosts.
var hostFields = map[string]string{"secretRef": "", "certSecretRef": "", "provider": "generic", "insecure": "false", "passCredentials": "false"}

var keepsLogin = Miss("its login would go to the mirror, and cannot be taken out here", "write the mirror's URL and login there, or %s", skipImage)

func isHostField(key, value string) bool {
	neutral, ok := hostFields[key]
	return ok && (neutral == "" || value != neutral)
}

// hostFieldsOf returns the values of those fields, in their order. Merge keys may bring one in several times.
func hostFieldsOf(spec *yamledit.Node) (values []*yamledit.Node) {
	for key, value := range spec.AllEntries() {
		if !value.IsNull() && isHostField(key.Value, value.Text()) {
			values = append(values, value)
		}
	}
	return values
}

// dropHostFields removes the hostFields of a source whose URL has moved from an address to another host.
func (s *Scanner) dropHostFields(spec *yamledit.Node, address string) {
	hostOf := func(address string) string {
		host, _, _ := strings.Cut(address, "/")
		return imageref.CanonicalHost(host)
	}
	fields := hostFieldsOf(spec)
	if len(fields) == 0 || hostOf(address) == hostOf(strings.TrimPrefix(spec.Get("url").Text(), ociScheme)) {
		return
	}
	s.Removes(fields)
	for _, field := range fields {
		field.Remove()
	}
}
