package imagescan

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const ociScheme = "oci://"

// InlineURL is the field in which a HelmRelease has the URL of its own OCIRepository.
const InlineURL = "spec.chart.spec.url"

// movedSource is a source whose URL has been mirrored.
type movedSource struct {
	// spec holds the URL under key. It is nil in a JSON patch that sets only the URL.
	spec *yamledit.Node
	key  string
	// origin is what the URL was, without oci://.
	origin string
}

// InlineSource is Scan for a HelmRelease of which only the field InlineURL is to be mirrored.
func (s *Scanner) InlineSource(release *yamledit.Node) error {
	o, spec := &object{root: release}, release.Get("spec", "chart", "spec")
	s.ociSource(spec.Get("url"), place{object: o, keys: splitPath(InlineURL), siblings: spec})
	s.finishSources(o)
	s.finishLogins(release, kube.TypeOf(release), 0)
	return s.err
}

// ociSource handles the URL of a Flux source.
func (s *Scanner) ociSource(n *yamledit.Node, p place) {
	address, ok := strings.CutPrefix(n.Text(), ociScheme)
	if !ok {
		return
	}
	address = strings.TrimSuffix(address, "/")
	if s.Removes == nil && hostFieldsOf(p.siblings) != nil {
		p.left = cmp.Or(p.left, keepsLogin)
	}
	site := s.sourceSite(n, len(ociScheme), address, p)
	switch tag := p.siblings.Get("ref").Text(); {
	case p.key() == "artifact": // That of a FluxInstance has its version in the URL.
		site.Form = Whole
	case p.parentKey() == "sync" && tag != "":
		site.Reference, site.Form = address+":"+tag, Whole
	case p.parentKey() == "sync":
		site.Form = Repository
	case len(p.keys) > 2 || p.object.root.Get("kind").Text() == "OCIRepository":
		site = withRef(site, p)
	}
	if destination, ok := s.visitSource(site); ok {
		n.Patch(site.edits(address, destination))
		p.object.moved = append(p.object.moved, movedSource{p.siblings, p.key(), address})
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

// sourceAt reports whether the word at offset is the URL of a source of those kinds in text that is not YAML, such as the
// template of a ResourceSet, and whether that source sets one of the hostFields. A source runs from one apiVersion to the next.
func sourceAt(text string, offset int, kinds ...string) (isURL, hasHostField bool) {
	before := text[:offset]
	key := urlKey.FindStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:])
	if key == nil {
		return false, false
	}
	indent, before := key[1], before[max(0, strings.LastIndex(before, "apiVersion:")):]
	if kind := sourceKind.FindStringSubmatch(before); kind == nil || !slices.Contains(kinds, kind[1]) {
		return false, false
	}
	after, _, _ := strings.Cut(text[offset:], "apiVersion:")
	return true, slices.ContainsFunc(strings.Split(before+after, "\n"), func(line string) bool {
		key, value, _ := strings.Cut(strings.TrimPrefix(line, indent), ":")
		return isHostField(key, strings.TrimSpace(value))
	})
}

// sourceInText handles a word that starts at offset in n, and reports whether it is the URL of a source.
func (s *Scanner) sourceInText(n *yamledit.Node, offset int, word string, p place) (edits []yamledit.Edit, isURL bool) {
	if imageref.IsWeb(word) {
		if isURL, _ = sourceAt(n.Value, offset, "HelmRepository"); isURL {
			s.visitSource(s.httpSite(n, offset, word, p, false))
		}
		return nil, isURL
	}
	address, isOCI := strings.CutPrefix(word, ociScheme)
	if !isOCI {
		return nil, false
	}
	isURL, hasHostField := sourceAt(n.Value, offset, "OCIRepository", "HelmRepository", "HelmRelease")
	if !isURL {
		return nil, false
	}
	if hasHostField {
		p.left = cmp.Or(p.left, keepsLogin)
	}
	return s.mirror(s.sourceSite(n, offset+len(ociScheme), address, p), address), true
}

// hostFields are the fields of a source's spec that are about the host in its URL, each with the value that says
// nothing. source-controller would use them on any host. Those that stay are not tied to one: a proxy belongs to the
// cluster's network, and the pull secrets of a service account name their hosts.
var hostFields = map[string]string{
	"secretRef": "", "certSecretRef": "", "provider": "generic", "insecure": "false", "passCredentials": "false",
	"pullSecret": "", "artifactPullSecret": "", // These are in a FluxInstance.
}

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

// finishSources changes the other fields of the sources that have moved, which has to wait until the walk of their object is over.
func (s *Scanner) finishSources(o *object) {
	for _, source := range o.moved {
		address, isOCI := strings.CutPrefix(source.spec.Get(source.key).Text(), ociScheme)
		if !isOCI { // The URL that has moved is one that a merge key brings in, and is overridden.
			continue
		}
		if fields := hostFieldsOf(source.spec); fields != nil && hostOf(source.origin) != hostOf(address) {
			s.Removes(fields)
			for _, field := range fields {
				field.Remove()
			}
		}
		if imageref.IsWeb(source.origin) {
			source.spec.Add([]string{"type"}, "oci")
		}
	}
}

func hostOf(address string) string {
	address, _ = imageref.CutWeb(address)
	host, _, _ := strings.Cut(address, "/")
	return imageref.CanonicalHost(host)
}
