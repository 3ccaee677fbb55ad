package kustomize

import (
	"sigs.k8s.io/kustomize/api/types"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// fieldReader reads the values in a Flux Kustomization's spec. For one that is
// missing or null it returns the zero value, and so it does after reporting a wrong type.
type fieldReader struct {
	flux   *Flux
	faults *fault.List
}

func (r fieldReader) expect(n *yamledit.Node, isRight bool, what, fix string) bool {
	if !isRight {
		r.faults.Error(r.flux.Locate(n), rules.Kustomize, n.Path(r.flux.spec())+" must be "+what, fix)
	}
	return isRight
}

func (r fieldReader) text(n *yamledit.Node) string {
	if n.IsNull() || !r.expect(n, n.JSON()[0] == '"', "a string", "put the text in quotes") {
		return ""
	}
	return n.Value
}

// replace lets even an empty string win over what the field had.
func (r fieldReader) replace(field *string, n *yamledit.Node) {
	if !n.IsNull() {
		*field = r.text(n)
	}
}

func (r fieldReader) list(n *yamledit.Node) []*yamledit.Node {
	r.expect(n, n.IsNull() || n.Is(yamledit.Sequence), "a list", "start each item with a dash")
	return n.Items()
}

func (r fieldReader) isMap(n *yamledit.Node) bool {
	return r.expect(n, n.Is(yamledit.Mapping), "a map", "check the indentation of its fields")
}

// maps returns the items of a list of maps.
func (r fieldReader) maps(n *yamledit.Node) []*yamledit.Node {
	for _, item := range r.list(n) {
		r.isMap(item)
	}
	return n.Items()
}

func (r fieldReader) selector(n *yamledit.Node) *types.Selector {
	if n.IsNull() || !r.isMap(n) {
		return nil
	}
	s := &types.Selector{LabelSelector: r.text(n.Get("labelSelector")), AnnotationSelector: r.text(n.Get("annotationSelector"))}
	s.Group, s.Version, s.Kind = r.text(n.Get("group")), r.text(n.Get("version")), r.text(n.Get("kind"))
	s.Namespace, s.Name = r.text(n.Get("namespace")), r.text(n.Get("name"))
	return s
}

func (r fieldReader) image(n *yamledit.Node) types.Image {
	return types.Image{Name: r.text(n.Get("name")), NewName: r.text(n.Get("newName")), NewTag: r.text(n.Get("newTag")), Digest: r.text(n.Get("digest"))}
}
