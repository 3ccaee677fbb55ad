package kustomize

import (
	"cmp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// input is text that goes into builds: a file, or a patch of a Flux Kustomization.
type input struct {
	name   string
	data   []byte
	text   string
	limits yamledit.Limits
	// isYAML is false for a file that only a generator has read.
	isYAML, isKustomization bool
	// start is set for text that is only a part of a file. Each line is indented as the first.
	start func() transform.Place

	// These are filled on first use.
	lines    []string
	roots    []*yamledit.Node
	parseErr error
	scalars  map[string][]origin
}

// origin is a scalar of a source.
type origin struct {
	input *input
	node  *yamledit.Node
}

// key identifies a scalar across parses of its source.
type key struct {
	input    *input
	position yamledit.Position
}

func (o origin) key() key { return key{o.input, o.node.Position()} }

func newInput(name string, data []byte, limits yamledit.Limits) *input {
	return &input{name: name, data: data, text: yamledit.Decode(data), limits: limits}
}

func (s *input) place(at yamledit.Position) transform.Place {
	if s.start == nil {
		return fault.At(s.name, at)
	}
	start := s.start()
	return fault.At(start.File, yamledit.Position{Line: start.Line + at.Line - 1, Column: start.Column + at.Column - 1})
}

func (s *input) placeOf(n *yamledit.Node) transform.Place {
	place := s.place(n.Position())
	place.Field = n.Path(nil)
	return place
}

// find returns the scalars that have a value. A whole file counts as one, as it does to a generator.
func (s *input) find(value string) []origin {
	if value == s.text {
		return []origin{{s, yamledit.ParseText(yamledit.Source{Text: s.text, Line: 1}, s.limits).Root}}
	}
	if !s.isYAML || s.scalars == nil && strings.Contains(value, "${") && !strings.Contains(s.text, "${") {
		return nil
	}
	return s.index()[value]
}

// documents returns the roots of the valid documents. They must not be changed.
func (s *input) documents() []*yamledit.Node {
	if !s.isYAML || s.roots != nil || s.parseErr != nil {
		return s.roots
	}
	for root, err := range yamledit.ParseAll(s.text, s.limits) {
		s.parseErr = cmp.Or(s.parseErr, err)
		if err == nil {
			s.roots = append(s.roots, root)
		}
	}
	return s.roots
}

func (s *input) index() map[string][]origin {
	if s.scalars == nil && s.isYAML {
		s.scalars = map[string][]origin{}
		// Nothing is changed, so there is no fault in writing; those in reading are reported by the build.
		_, _ = s.edit(new(0), func(n *yamledit.Node) { s.scalars[n.Value] = append(s.scalars[n.Value], origin{s, n}) })
	}
	return s.scalars
}
