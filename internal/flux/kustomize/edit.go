package kustomize

import (
	"errors"

	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

var errCopies = errors.New("the aliases of this build stand for too much together")

// editor is one pass over the scalars of a source.
type editor struct {
	visit  func(*yamledit.Node)
	limits yamledit.Limits
	// copied counts the nodes that aliases add.
	copied *int
}

// edit parses the source, lets visit change each scalar, and returns the new
// text. In a kustomization file it visits the scalars of inline patches too.
func (s *input) edit(copied *int, visit func(*yamledit.Node)) (string, error) {
	e := &editor{visit: visit, limits: s.limits, copied: copied}
	parse := func(part yamledit.Source) (*yamledit.Document, error) { return yamledit.Parse(part, s.limits) }
	edits, err := e.stream(s.text, parse, s.isKustomization)
	return yamledit.Apply(s.text, edits), err
}

type parser func(yamledit.Source) (*yamledit.Document, error)

func (e *editor) stream(text string, parse parser, hasPatches bool) ([]yamledit.Edit, error) {
	var all []yamledit.Edit
	for _, part := range yamledit.Split(text) {
		document, err := parse(part)
		if err != nil {
			return nil, err
		}
		*e.copied += document.Aliased.Nodes
		if *e.copied > e.limits.Nodes {
			return nil, errCopies
		}
		hosts := map[*yamledit.Node]bool{}
		for _, patch := range layout.Patches(document.Root) {
			hosts[patch.Inline] = hasPatches
		}
		for n := range document.Root.Scalars() {
			if !hosts[n] {
				e.visit(n)
				continue
			}
			inner, err := e.stream(n.Value, n.ParseEmbedded, false)
			if err != nil {
				return nil, err
			}
			if len(inner) > 0 {
				n.Patch(inner)
			}
		}
		edits, err := document.Edits()
		if err != nil {
			return nil, err
		}
		all = append(all, edits...)
	}
	return all, nil
}
