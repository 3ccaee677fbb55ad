package kustomize

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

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
