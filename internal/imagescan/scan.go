// Package imagescan finds the image references in a manifest, and writes the
// new names that its caller gives them.
//
// It judges a string by two things: how much its place promises (place.go,
// names.go) and how much it looks like an image (shape.go). What is known of
// particular kinds is data, in kinds.go. A wrong rewrite is worse than a miss,
// so a doubtful string is reported with a reason and left.
package imagescan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Scanner walks manifests. It is not safe for concurrent use.
type Scanner struct {
	// Rules are the user's image paths. They win over the built-in rules.
	Rules      []Rule
	OCISources bool
	HTTPCharts bool
	// SetAside are nodes that the walk passes over.
	SetAside []*yamledit.Node
	// Visit is called for every site. If it returns true and the site is not
	// left, the destination is written.
	Visit func(Site) (images.Destination, bool)
	// Removes is called with the fields that are about to leave a source, since they belong to the host that it
	// has left. If it is nil, nothing may be removed, and a source with such fields is left.
	Removes func(fields []*yamledit.Node)
	// PullSecret may be nil. If it is set, Lacks is called, at the end of each object, with the logins that need it.
	PullSecret *PullSecret
	Lacks      func(Login)

	// pulls have the sites of the unfinished objects that name the mirror.
	pulls []Login
	sites int
	err   error
}

// object is a Kubernetes object, or a document that is none.
type object struct {
	root  *yamledit.Node
	rules []Rule
	// overrides are the entries of images: lists. They come last, once the images that they select have been seen.
	overrides []*yamledit.Node
	usage     *usage
	// moved are the sources whose URLs have been mirrored.
	moved []movedSource
	// container is the last one that runsPush was asked about.
	container       *yamledit.Node
	containerPushes bool
}

// Scan walks an object of type t, or a patch for one.
func (s *Scanner) Scan(root *yamledit.Node, t kube.Type, isPatch bool) error {
	before := s.sites
	o := s.object(root, t, place{})
	if s.sites == before && !isPatch {
		s.expectImage(o)
	}
	return s.err
}

func (s *Scanner) object(root *yamledit.Node, t kube.Type, outer place) *object {
	o, firstPull := &object{root: root}, len(s.pulls)
	for _, rules := range [][]Rule{s.Rules, patternRules, kindRules} {
		for _, r := range rules {
			if r.appliesTo(t) {
				o.rules = append(o.rules, r)
			}
		}
	}
	const usualDepth = 16
	s.children(root, place{object: o, keys: make([]string, 0, usualDepth), promise: anywhere, left: outer.left, depth: outer.depth})
	for _, entry := range o.overrides {
		s.override(entry)
	}
	s.finishSources(o)
	s.finishLogins(root, t, firstPull)
	return o
}

// expectImage reports an object that will run an image and names none.
func (s *Scanner) expectImage(o *object) {
	for _, r := range o.rules {
		if r.role == isExpected && (r.path == nil || o.root.Get(r.path...) == nil) {
			s.visit(Site{Node: o.root, Left: cmp.Or(r.reason, unnamedImage)})
		}
	}
}

func (s *Scanner) visit(site Site) (images.Destination, bool) {
	s.sites++
	return s.visitSource(site)
}

// visitSource is visit for a site that does not show which images an object runs.
func (s *Scanner) visitSource(site Site) (images.Destination, bool) {
	destination, ok := s.Visit(site)
	moves := ok && site.Left == nil
	s.notePull(site, moves)
	return destination, moves
}

func (s *Scanner) walk(n *yamledit.Node, p place) {
	if slices.Contains(s.SetAside, n) {
		return
	}
	if t := kube.TypeOf(n); t.Complete() && (n.Get("metadata") != nil || n.Get("spec") != nil) {
		if !kube.OptsOut(n, kube.NoMirroring) && !kube.IsEncrypted(n) {
			s.object(n, t, p)
		}
		return
	}
	s.children(n, p)
}

func (s *Scanner) children(n *yamledit.Node, p place) {
	switch {
	case n.Kind == yamledit.Scalar:
		s.scalar(n, p)
	case kube.IsJSONPatch(n):
		s.jsonPatch(n, p)
	case n.Kind == yamledit.Sequence:
		s.sequence(n, p)
	default:
		s.mapping(n, p)
	}
}

func (s *Scanner) mapping(n *yamledit.Node, p place) {
	if p.globalRegistry == "" {
		p.globalRegistry = globalRegistry(n)
	}
	p = p.withHub(n)
	done := s.splitReference(n, p)
	for key, value := range n.AllEntries() {
		if slices.Contains(done, value) {
			continue
		}
		if inner, ok := s.enter(p, key.Value, value, n); ok {
			s.walk(value, describeSetting(inner))
		}
	}
}

// enter applies the rules for a field. It returns false if they have dealt with it.
func (s *Scanner) enter(outer place, key string, value, siblings *yamledit.Node) (place, bool) {
	p := outer.enter(key, siblings)
	for _, r := range p.object.rules {
		if !r.matches(p.keys) {
			continue
		}
		switch r.role {
		case isImage:
			p.promise, p.left = certain, nil
			return p, true
		case isRegistry:
			s.registry(value, p)
			return p, false
		case isOCISource:
			s.source(value, images.Artifact, p)
			return p, false
		case isHelmRepository:
			s.source(value, images.ChartRepository, p)
			return p, false
		case isPattern:
			s.patterns(value)
			return p, false
		case isOverrideStrings:
			s.overrideStrings(value)
			return p, false
		case isOverrides:
			p.object.overrides = append(p.object.overrides, value.Items()...)
			if value.Is(yamledit.Mapping) {
				p.object.overrides = append(p.object.overrides, value)
			}
			return p, false
		case isLeft:
			p.left = r.reason
			return p, r.reason != nil
		case isHelmValues:
			p.inHelmValues = true
		case isVariables:
			p.promise = setting
		case isExpected:
		}
	}
	// A chart may have a component that is called "example" or "selector".
	isComponent := silentKeys[key] && p.inHelmValues && value.Get("image") != nil && nameOf(key).last() != "labels"
	return p, !silentKeys[key] || isComponent
}

// sequence labels an item with the flag before it: [--image, busybox:1].
func (s *Scanner) sequence(n *yamledit.Node, p place) {
	if (p.key() == "args" || p.key() == "command") && p.left == nil && p.object.runsPush(p.siblings) {
		p.left = perhapsPush
	}
	if p.isFieldPath(n) {
		return
	}
	p.siblings, p.list = nil, nil // A tag or a pull policy beside a list is not about its items.
	if len(n.Content) <= maxSiblings {
		p.list = n
	}
	previous := ""
	for _, item := range n.Items() {
		inner := p
		if strings.HasPrefix(previous, "-") && !strings.ContainsAny(previous, "= ") && !strings.HasPrefix(item.Text(), "-") {
			inner.label = previous
		}
		s.walk(item, inner)
		previous = item.Text()
	}
}

// jsonPatch walks each value as if it stood where its path leads.
func (s *Scanner) jsonPatch(n *yamledit.Node, p place) {
	if p.depth > 0 {
		p = place{object: &object{root: n, rules: s.Rules}, left: p.left, depth: p.depth}
	}
operations:
	for _, operation := range n.Items() {
		value, inner := operation.Get("value"), p
		if value == nil {
			continue
		}
		for _, step := range patchKeys(operation) {
			var ok bool
			inner, ok = s.enter(inner, step, value, nil)
			if !ok {
				continue operations
			}
		}
		inner.inHelmValues = inner.inHelmValues || len(inner.keys) > 1 && inner.keys[1] == "values"
		s.walk(value, inner)
	}
}

// patchKeys returns the path of a JSON patch's operation without its list indexes.
func patchKeys(operation *yamledit.Node) []string {
	return slices.DeleteFunc(kube.PatchPath(operation), func(step string) bool {
		_, err := strconv.Atoi(step)
		return err == nil || step == "-"
	})
}
