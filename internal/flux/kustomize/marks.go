package kustomize

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// marks numbers the scalars whose way through a build is to be followed.
type marks struct {
	numbers map[key]int
	origins []origin
}

// A mark stands inside the first placeholder, where no part of kustomize cuts a string.
var markPattern = regexp.MustCompile(`\$\{FluxTransformMark(\d+)Of`)

// matchedKeys are those by which kustomize pairs a patch with its target, or
// the items of two lists. A mark there would change what is paired.
var matchedKeys = []string{"name", "namespace", "containerPort", "port", "mountPath", "devicePath", "ip", "topologyKey", "type", "path", "from"}

func (m *marks) add(origins ...origin) {
	for _, o := range origins {
		n := o.node
		field, holder := n.Key().Text(), n.Parent()
		isMatched := slices.Contains(matchedKeys, field) && (holder.Parent().Is(yamledit.Sequence) || holder.Key().Text() == "metadata")
		if _, known := m.numbers[o.key()]; !known && !isMatched && !n.IsKey() && field != "kind" && field != "apiVersion" {
			m.numbers[o.key()] = len(m.origins)
			m.origins = append(m.origins, o)
		}
	}
}

// edits returns what marks a scalar, or nil. m may be nil.
func (m *marks) edits(o origin) []yamledit.Edit {
	if m == nil {
		return nil
	}
	number, ok := m.numbers[o.key()]
	if !ok {
		return nil
	}
	at := strings.Index(o.node.Value, "${") + len("${")
	return []yamledit.Edit{{Start: at, End: at, Text: "FluxTransformMark" + strconv.Itoa(number) + "Of"}}
}

// read walks an object of the plain build and its twin of the marked one, and notes each mark's origin.
func (m *marks) read(plain, marked *yamledit.Node, origins map[*yamledit.Node]origin) {
	if plain.Kind != marked.Kind || len(plain.Content) != len(marked.Content) {
		return
	}
	if match := markPattern.FindStringSubmatch(marked.Value); match != nil {
		if number, err := strconv.Atoi(match[1]); err == nil && number < len(m.origins) && m.origins[number].node.Value == plain.Value {
			origins[plain] = m.origins[number]
		}
	}
	for i, child := range plain.Content {
		m.read(child, marked.Content[i], origins)
	}
}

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
		*e.copied += document.AliasedNodes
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
