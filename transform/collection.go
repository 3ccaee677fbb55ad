package transform

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// parseCollection returns nil unless text is exactly one list or map.
func (t *typist) parseCollection(text string) *yamledit.Node {
	var found *yamledit.Node
	for root, err := range yamledit.ParseAll(trimCollection(text), t.limits.document()) {
		if err != nil || root.Is(yamledit.Scalar) || found != nil {
			return nil
		}
		found = root
	}
	return found
}

// trimCollection trims a text of one line. A longer one keeps the indentation of its
// first line, and the line feed that ends a block scalar.
func trimCollection(text string) string {
	if trimmed := strings.TrimSpace(text); !strings.Contains(trimmed, "\n") {
		return trimmed
	}
	return text
}

// typeLeaves applies the type rules inside a list or map that came from a
// value. It reports false if the value does not fit the type or repeats a key.
func typeLeaves(n *yamledit.Node, typ *schema.Type) bool {
	kind := typ.Kind()
	switch n.Kind {
	case yamledit.Sequence:
		for _, item := range n.Items() {
			if !typeLeaves(item, typ.Elem()) {
				return false
			}
		}
		return kind == schema.Unknown || kind == schema.List
	case yamledit.Mapping:
		seen := map[string]bool{}
		for key, value := range n.AllEntries() {
			if key.Kind != yamledit.Scalar || seen[key.Value] && key.Parent() == n || !typeLeaves(value, typ.Field(key.Value)) {
				return false
			}
			seen[key.Value] = true
			quoteIfTyped(key)
		}
		return kind == schema.Unknown || kind == schema.Object
	default:
		return typeLeaf(n, kind)
	}
}

func typeLeaf(n *yamledit.Node, kind schema.Kind) bool {
	_, isLossless := losslessScalar(n.Value)
	switch {
	case n.Tag() != "":
	case n.IsNull():
		n.SetLiteral("null")
	case kind == schema.Unknown && isLossless:
	case kind == schema.IntOrString && isLossless && yamledit.Read(n.Value).Type == yamledit.Int:
	case kind == schema.Unknown, kind == schema.IntOrString, isString(kind):
		quoteIfTyped(n)
	default:
		canonical, ok := convertScalar(n.Value, kind)
		n.SetLiteral(canonical)
		return ok
	}
	return true
}

func quoteIfTyped(n *yamledit.Node) {
	if n.Style == yamledit.Plain && n.Value != "" {
		n.SetString(n.Value)
	}
}
