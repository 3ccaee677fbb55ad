package imagescan

import (
	"cmp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// RegistryProbe is a path that a Registry site can be tried with, as if it were a reference.
const RegistryProbe = "/any/name"

func globalRegistry(values *yamledit.Node) string {
	global := values.Get("global")
	return cmp.Or(global.Get("imageRegistry").Text(), global.Get("image", "registry").Text())
}

// splitReference handles a mapping that spreads one reference over several
// fields, and returns those fields.
func (s *Scanner) splitReference(n *yamledit.Node, p place) []*yamledit.Node {
	registry, path := firstText(n, "registry", "imageRegistry", "defaultRegistry"), firstText(n, "repository", "repo", "image")
	if image := firstText(n, "image"); registry == nil && image != nil && path != image && isRegistryPrefix(path.Value) {
		registry, path = path, image // {repository: nvcr.io/nvidia, image: driver}
	}
	if registry == nil {
		return nil
	}
	isImageMap := nameOf(p.key()).isImage() || nameOf(p.parentKey()).isImage()
	if path == nil && isImageMap {
		path = firstText(n, "name")
	}
	if path == nil || imageref.HasHost(path.Value) || !isRegistryPrefix(registry.Value) {
		return nil
	}
	inner := p.enter(path.Key().Value, n)
	if !isImageMap && inner.key() != "image" && inner.version() == "" {
		return nil
	}
	s.repository(path, registry, inner)
	return []*yamledit.Node{registry, path}
}

func firstText(mapping *yamledit.Node, keys ...string) *yamledit.Node {
	for _, key := range keys {
		if value := mapping.Get(key); value.Text() != "" {
			return value
		}
	}
	return nil
}

// isRepository reports whether the value is the repository of {repository, tag}.
func (p place) isRepository(label name, text string) bool {
	if label.last() != "repository" && label.last() != "repo" && p.label != "name" {
		return false
	}
	if len(label) > 1 {
		return label.isImage() && (p.promise < setting || strings.Contains(p.label, ".")) || p.inHelmValues && isInRegistry(text)
	}
	if parent := nameOf(p.parentKey()); parent.isImage() {
		return p.label != "name" || p.version() != ""
	}
	return p.label != "name" && (p.siblings.Get("tag") != nil || p.siblings.Get("pullPolicy") != nil || p.siblings.Get("digest") != nil)
}

// repository handles a reference whose tag, and perhaps registry, stand beside it.
func (s *Scanner) repository(path, registry *yamledit.Node, p place) {
	prefix := p.globalRegistry
	if registry != nil {
		prefix = registry.Value
	}
	written := path.Value
	prefix = strings.TrimSuffix(prefix, "/")
	if prefix != "" && !imageref.HasHost(written) {
		written = prefix + "/" + written
	}
	isSite, left := judge(written, named)
	if !isSite {
		return
	}

	site := Site{Node: path, Reference: written, Form: Repository}
	ref, err := imageref.Parse(written)
	if err == nil && ref.Version == "" {
		site.Reference += p.restOf(ref)
	}
	if ref.Version != "" || strings.ContainsAny(site.Reference[len(written):], ":@") {
		site.Form = Whole
	}
	if err == nil && ref.Host == "" {
		left = hostless
	}
	site.Left = cmp.Or(p.reason(), left)
	if written == path.Value {
		patch(path, s.mirror(site, written))
		return
	}

	destination, ok := s.visit(site)
	if !ok {
		return
	}
	whole := trimVersion(destination, site.Reference[len(written):])
	newPrefix, keepsPath := strings.CutSuffix(whole, "/"+path.Value)
	// Charts prefer a global registry to the image's own, so library/ belongs in the path.
	if !keepsPath || ref.IsOfficial() {
		newPrefix = destination.Prefix
	}
	if newPath := whole[len(newPrefix)+1:]; newPath != path.Value && (registry != nil || !keepsPath || ref.IsOfficial()) {
		path.SetString(newPath)
	}
	if registry != nil {
		registry.SetString(newPrefix + registry.Value[len(prefix):])
	}
}

// isRegistry reports whether the value is a registry that a chart puts before names of its own.
func (p place) isRegistry(label name, text string) bool {
	parent := nameOf(p.parentKey())
	switch {
	case p.promise == setting && !p.inHelmValues && p.depth == 0:
		return false // A registry in a program's settings may be one that it pushes to.
	case label.isImageRegistry():
		return true
	case label.isImage() && label.last() == "repository":
		return imageref.IsHost(text)
	case len(label) == 1 && registryWords[label[0]]:
		// The chart of a FluxInstance has that kind's distribution.registry among its values.
		return parent.isImage() || p.parentKey() == "global" || p.parentKey() == "distribution" && p.inHelmValues ||
			label[0] == "hub" && (registryHost.MatchString(text) || p.siblings.Get("tag") != nil)
	default:
		return false
	}
}

func (s *Scanner) registry(n *yamledit.Node, p place) {
	site := Site{Node: n, Reference: strings.TrimSuffix(n.Text(), "/"), Form: Registry, Left: p.reason()}
	switch {
	case p.isKubeadmDefault(site.Reference):
		s.kubeadmRegistry(site, p)
	case isRegistryPrefix(site.Reference):
		patch(n, s.mirror(site, site.Reference))
	case strings.HasPrefix(site.Reference, "${"), strings.HasPrefix(site.Reference, "<<"):
		site.Left = unresolved
		s.visit(site)
	}
}
