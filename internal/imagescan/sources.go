package imagescan

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

const ociScheme = "oci://"

// InlineURL is the field in which a HelmRelease has the URL of its own OCIRepository.
const InlineURL = "spec.chart.spec.url"

const writeAsOCI = "write the mirror's oci:// URL and type: oci there, or %s"

var (
	keepsLogin   = Miss("its login would go to the mirror, and cannot be taken out here", "write the mirror's URL and login there, or %s", skipImage)
	httpSource   = &Reason{Why: "HTTP repositories are mirrored only with --http-charts"}
	staysOutside = Miss("it is an HTTP repository, so the cluster gets its charts from outside the mirror", "%s, or %s if the cluster can reach it", advice.Pass("http-charts", ""), skipImage)
	keepsType    = Miss("it must also get type: oci, which cannot be added here", writeAsOCI, skipImage)
	hasTemplate  = Miss("its URL holds a placeholder, so its place in the mirror is not known", "define the variable, "+writeAsOCI, skipImage)
	hasQuery     = Miss("its URL has a query, which a registry has no place for", writeAsOCI, skipImage)
)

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
	s.source(spec.Get("url"), images.Artifact, place{object: o, keys: splitPath(InlineURL), siblings: spec})
	s.finishSources(o)
	s.finishLogins(release, kube.TypeOf(release), 0)
	return s.err
}

// source handles the URL of a Flux source of that kind.
func (s *Scanner) source(n *yamledit.Node, kind images.Kind, p place) {
	address, isOCI := strings.CutPrefix(n.Text(), ociScheme)
	address = strings.TrimSuffix(address, "/")
	var site Site
	switch {
	case isOCI:
		site = withVersion(s.ociSite(n, len(ociScheme), address, kind, p, hostFieldsOf(p.siblings) != nil && s.Removes == nil), p)
	case kind == images.ChartRepository && imageref.IsWeb(address):
		// A JSON patch of the URL alone relies on the type that its target is given. The proof of a render checks that.
		site = s.httpSite(n, 0, address, p, s.Removes != nil)
	default:
		return
	}
	destination, ok := s.visitSource(site)
	if !ok {
		return
	}
	if isOCI {
		n.Patch(site.edits(address, destination))
	} else {
		n.SetString(ociScheme + trimVersion(destination, site.probe()))
	}
	p.object.moved = append(p.object.moved, movedSource{p.siblings, p.key(), address})
}

// withVersion gives the site of an artifact the version that its source pulls, if that names one.
func withVersion(site Site, p place) Site {
	if site.Kind != images.Artifact {
		return site
	}
	ref := p.siblings.Get("ref")
	p.siblings, site.Form = ref, Repository
	switch version := p.version(); {
	case p.key() == "artifact": // That of a FluxInstance has its version in the URL.
		site.Form = Whole
	case p.parentKey() == "sync" && ref.Text() != "": // A FluxInstance's sync.ref is the tag itself.
		site.Reference, site.Form = site.Reference+":"+ref.Text(), Whole
	case ref.Get("semver").Text() != "" && ref.Get("digest").Text() == "": // In Flux, a range wins over a tag.
	case version != "", ref == nil && p.object.root.Get("spec", "interval") != nil: // Without a ref, Flux takes latest, unless this is a patch.
		site.Reference, site.Form = site.Reference+version, Whole
	}
	return site
}

// ociSite returns the site of an oci:// URL, whose address is what follows that scheme.
func (s *Scanner) ociSite(n *yamledit.Node, offset int, address string, kind images.Kind, p place, mustKeepLogin bool) Site {
	site := Site{Node: n, Offset: offset, Reference: address, Form: Registry, Kind: kind, Left: p.left}
	switch _, err := imageref.Parse(address + RegistryProbe); {
	case !s.OCISources:
		site.Left = ociSource
	case site.Left != nil:
	case mustKeepLogin:
		site.Left = keepsLogin
	case errors.Is(err, imageref.ErrTemplate):
		site.Left = unresolved
	}
	return site
}

// httpSite returns the site of an HTTP repository. Its reference holds no credential.
func (s *Scanner) httpSite(n *yamledit.Node, offset int, url string, p place, canSetType bool) Site {
	site := Site{Node: n, Offset: offset, Reference: imageref.WebRepository(url), Form: Registry, Kind: images.ChartRepository, IsWeb: true}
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

var (
	sourceKind = regexp.MustCompile(`(?m)^[ \t-]*kind: *["']?(\w+)`)
	urlKey     = regexp.MustCompile(`^([ \t]*)url: *["']?$`)
)

// sourceKinds has what the URL of each kind of source names.
var sourceKinds = map[string]images.Kind{"OCIRepository": images.Artifact, "HelmRelease": images.Artifact, "HelmRepository": images.ChartRepository}

// sourceAt returns the kind of the word at offset, or "" unless it is the URL of a source in text that is not YAML, such as the
// template of a ResourceSet. It also reports whether that source sets one of the hostFields. A source runs from one apiVersion to the next.
func sourceAt(text string, offset int) (kind images.Kind, hasHostField bool) {
	before := text[:offset]
	key := urlKey.FindStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:])
	if key == nil {
		return "", false
	}
	indent, before := key[1], before[max(0, strings.LastIndex(before, "apiVersion:")):]
	match := sourceKind.FindStringSubmatch(before)
	if match == nil {
		return "", false
	}
	after, _, _ := strings.Cut(text[offset:], "apiVersion:")
	return sourceKinds[match[1]], slices.ContainsFunc(strings.Split(before+after, "\n"), func(line string) bool {
		key, value, _ := strings.Cut(strings.TrimPrefix(line, indent), ":")
		return isHostField(key, strings.TrimSpace(value))
	})
}

// sourceInText handles a word that starts at offset in n, and reports whether it is the URL of a source.
func (s *Scanner) sourceInText(n *yamledit.Node, offset int, word string, p place) (edits []yamledit.Edit, isURL bool) {
	address, isOCI := strings.CutPrefix(word, ociScheme)
	if !isOCI && !imageref.IsWeb(word) {
		return nil, false
	}
	switch kind, hasHostField := sourceAt(n.Value, offset); {
	case isOCI && kind != "":
		return s.mirror(s.ociSite(n, offset+len(ociScheme), address, kind, p, hasHostField), address), true
	case kind == images.ChartRepository:
		s.visitSource(s.httpSite(n, offset, word, p, false))
		return nil, true
	default:
		return nil, false
	}
}

// hostFields are the fields of a source's spec that are about the host in its URL, each with the value that says
// nothing. source-controller would use them on any host. Those that stay are not tied to one: a proxy belongs to the
// cluster's network, and the pull secrets of a service account name their hosts.
var hostFields = map[string]string{
	"secretRef": "", "certSecretRef": "", "provider": "generic", "insecure": "false", "passCredentials": "false",
	"pullSecret": "", "artifactPullSecret": "", // These are in a FluxInstance.
}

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
		if fields := hostFieldsOf(source.spec); fields != nil && imageref.HostOf(source.origin) != imageref.HostOf(address) {
			s.Removes(fields)
			for _, field := range fields {
				field.Remove()
			}
		}
		if imageref.IsWeb(source.origin) {
			source.spec.AddSorted([]string{"type"}, "oci")
		}
	}
}
