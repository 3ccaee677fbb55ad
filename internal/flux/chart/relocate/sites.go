package relocate

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// site is a reference in a field.
type site struct {
	field     *field
	reference string
	kind      images.Kind
	isPartial bool
	// mirror is the new name, if the reference is to move. Otherwise left says why it is not.
	mirror, left string
	// isDoubtful is set if it is left although it will probably be pulled.
	isDoubtful bool
	// isKept is set if it must not move.
	isKept bool
}

// scan finds the sites of an object as the plain transform does.
func (m *mover) scan(o *object) {
	if o.isScanned {
		return
	}
	o.isScanned = true
	byNode := make(map[*yamledit.Node]*field, len(o.fields))
	byNode[o.root] = &field{node: o.root}
	for _, f := range o.fields {
		byNode[f.node] = f
	}
	optsOut := kube.OptsOut(o.root, kube.NoMirroring)
	scanner := imagescan.Scanner{Rules: m.rules, OCISources: m.options.Images.OCISources, HTTPCharts: m.options.Images.HTTPCharts}
	scanner.Visit = func(found imagescan.Site) (images.Destination, bool) {
		if optsOut {
			found.Left = imagescan.OptedOut
		}
		s, destination := m.judge(found)
		n := found.Node
		for n.Root() != o.root.Root() { // It is in YAML inside a string.
			n = n.Root().Enclosing()
		}
		s.field = byNode[n]
		if s.field != nil { // A later key may have overridden it.
			o.sites = append(o.sites, s)
		}
		return destination, s.mirror != ""
	}
	// An edit that fails leaves its reference where the report finds it.
	_ = scanner.Scan(o.root, kube.TypeOf(o.root), optsOut)
	for _, f := range o.fields {
		if f.isString && f.node.Value != f.node.Original() {
			f.wanted = f.node.Value
		}
	}
	o.isSearched = optsOut || kube.TypeOf(o.root).IsCRD()
}

func (m *mover) judge(found imagescan.Site) (*site, images.Destination) {
	s, move := &site{reference: found.Reference, kind: found.Kind, isPartial: found.IsPartial()}, found.MoveTo(m.mirror)
	if move.Left != nil {
		s.left, s.isDoubtful = move.Left.Why, move.Left.Fix != ""
	} else {
		s.mirror = move.Name
	}
	s.isKept = s.mirror == "" && !s.isDoubtful
	return s, move.Destination
}

// learn notes the references that the values and the first render leave no doubt about.
func (m *mover) learn() {
	for _, o := range m.first.objects {
		m.scan(o)
		for _, s := range o.sites {
			if !s.isDoubtful && imageref.HasVersion(s.reference) && (s.mirror != "" || s.left == images.ErrNoMirror.Error()) {
				m.known[s.reference] = true
			}
		}
	}
	values, err := json.Marshal(helm.Values{"spec": helm.Values{"values": m.values}})
	if err != nil {
		return
	}
	scanner := imagescan.Scanner{Visit: func(found imagescan.Site) (images.Destination, bool) {
		isImage := found.Left == nil || found.Left.Fix != "" && imageref.HasVersion(found.Reference)
		if name := imageref.Of(found.Reference).Name(); isImage && found.Form != imagescan.Registry && strings.Contains(name, "/") {
			m.known[name] = true
		}
		return images.Destination{}, false
	}}
	for _, root := range yamledit.Roots(string(values), yamledit.DefaultLimits()) {
		_ = scanner.Scan(root, kube.Type{APIVersion: kube.HelmGroup + "/v2", Kind: "HelmRelease"}, true) // Only edits fail.
	}
}

// sitesOf adds to the scanner's sites each known reference that stands where nothing calls it an image.
func (m *mover) sitesOf(o *object) []*site {
	m.scan(o)
	if o.isSearched {
		return o.sites
	}
	o.isSearched = true
	for _, f := range o.fields {
		if f.isString && strings.ContainsAny(f.text, "/:") {
			for _, text := range words(f.wanted) {
				m.recognize(o, f, text)
			}
		}
	}
	return o.sites
}

func (m *mover) recognize(o *object, f *field, text string) {
	name := text
	if end := strings.IndexAny(text[strings.LastIndexByte(text, '/')+1:], ":@"); end >= 0 {
		name = text[:strings.LastIndexByte(text, '/')+1+end]
	}
	if !m.known[text] && !m.known[name] {
		return
	}
	i := slices.IndexFunc(o.sites, func(s *site) bool {
		return s.field == f && (s.reference == text || imageref.Of(s.reference).Name() == text)
	})
	s, _ := m.judge(imagescan.Site{Reference: text})
	switch s.field = f; {
	case i >= 0 && o.sites[i].isDoubtful && o.sites[i].reference == text:
		o.sites[i] = s
	case i >= 0 && o.sites[i].mirror == "", !imageref.HasVersion(text):
		return
	case i < 0:
		o.sites = append(o.sites, s)
	}
	if s.mirror != "" {
		f.wanted = replaceWord(f.wanted, text, s.mirror)
	}
}

// pending returns the references of a render that are still to move.
func (m *mover) pending(r *render) (references []string) {
	for _, o := range r.objects {
		for _, s := range m.sitesOf(o) {
			if s.mirror != "" {
				references = append(references, s.reference)
			}
		}
	}
	slices.Sort(references)
	return slices.Compact(references)
}

// holds reports whether the object with a key still has the reference of a site of another render.
func (m *mover) holds(r *render, key string, s *site) bool {
	return r.byKey[key] != nil && slices.ContainsFunc(m.sitesOf(r.byKey[key]), func(other *site) bool {
		return other.field.pointer == s.field.pointer && other.reference == s.reference
	})
}
