package kustomize

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// marks has the scalars whose way through a build is to be followed, by their marks.
type marks map[string]origin

// mark identifies a scalar across parses of its source. It goes inside the first placeholder, where no part of kustomize cuts a string.
func (o origin) mark() string {
	at := o.node.Position()
	return fmt.Sprintf("FluxTransformMark%dx%dx%dOf", o.input.number, at.Line, at.Column)
}

var markPattern = regexp.MustCompile(`FluxTransformMark[\dx]+Of`)

// matchedKeys are those by which kustomize pairs a patch with its target, or
// the items of two lists. A mark there would change what is paired.
var matchedKeys = []string{"name", "namespace", "containerPort", "port", "mountPath", "devicePath", "ip", "topologyKey", "type", "path", "from"}

func (m marks) add(origins []origin) {
	for _, o := range origins {
		n := o.node
		field, holder := n.Key().Text(), n.Parent()
		isMatched := slices.Contains(matchedKeys, field) && (holder.Parent().Is(yamledit.Sequence) || holder.Key().Text() == "metadata")
		if !isMatched && !n.IsKey() && field != "kind" && field != "apiVersion" {
			m[o.mark()] = o
		}
	}
}

// edits returns what marks a scalar, or nil.
func (m marks) edits(o origin) []yamledit.Edit {
	if _, ok := m[o.mark()]; !ok {
		return nil
	}
	at := strings.Index(o.node.Value, "${") + len("${")
	return []yamledit.Edit{{Start: at, End: at, Text: o.mark()}}
}

// read walks an object of the plain build and its twin of the marked one, and notes each mark's origin.
func (m marks) read(plain, marked *yamledit.Node, origins map[*yamledit.Node]origin) {
	if plain.Kind != marked.Kind || len(plain.Content) != len(marked.Content) {
		return
	}
	if o, ok := m[markPattern.FindString(marked.Value)]; ok && o.node.Value == plain.Value {
		origins[plain] = o
	}
	for i, child := range plain.Content {
		m.read(child, marked.Content[i], origins)
	}
}

var errCopies = errors.New("the aliases of this build stand for too much together")

// edit parses the source, lets visit change each scalar, and returns the new
// text. In a kustomization file it visits the scalars of inline patches too.
// It adds to copied the nodes that aliases stand for.
func (s *input) edit(copied *int, visit func(*yamledit.Node)) (string, error) {
	parse := func(part yamledit.Source) (*yamledit.Document, error) { return yamledit.Parse(part, s.limits) }
	edits, err := s.edits(s.text, parse, s.isKustomization, copied, visit)
	return yamledit.Apply(s.text, edits), err
}

type parser func(yamledit.Source) (*yamledit.Document, error)

// edits is edit for one stream of documents: the source's own, or that of an inline patch.
func (s *input) edits(text string, parse parser, hasPatches bool, copied *int, visit func(*yamledit.Node)) ([]yamledit.Edit, error) {
	var all []yamledit.Edit
	for _, part := range yamledit.Split(text) {
		document, err := parse(part)
		if err != nil {
			return nil, err
		}
		*copied += document.AliasedNodes
		if *copied > s.limits.Nodes {
			return nil, errCopies
		}
		hosts := map[*yamledit.Node]bool{}
		for _, patch := range layout.Patches(document.Root) {
			hosts[patch.Inline] = hasPatches
		}
		for n := range document.Root.Scalars() {
			if !hosts[n] {
				visit(n)
				continue
			}
			inner, err := s.edits(n.Value, n.ParseEmbedded, false, copied, visit)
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
