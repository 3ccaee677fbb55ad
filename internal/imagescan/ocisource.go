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

// hasHostField reports whether the source whose URL is at offset, in text that is not YAML, sets one of the hostFields.
func hasHostField(text string, offset int) bool {
	before := text[:offset]
	indent, _, _ := strings.Cut(before[strings.LastIndexByte(before, '\n')+1:], "url:")
	after, _, _ := strings.Cut(text[offset:], "apiVersion:")
	source := before[max(0, strings.LastIndex(before, "apiVersion:")):] + after
	return slices.ContainsFunc(strings.Split(source, "\n"), func(line string) bool {
		key, value, _ := strings.Cut(strings.TrimPrefix(line, indent), ":")
		return isHostField(key, strings.TrimSpace(value))
	})
}
