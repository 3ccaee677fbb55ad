package yamledit

import (
	"strconv"
	"strings"
)

// isSimpleKey reports whether a key can stand in a path without brackets.
func isSimpleKey(key string) bool {
	for i, c := range key {
		isWord := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$'
		if !isWord && (i == 0 || c != '{' && c != '}' && c != '-') {
			return false
		}
	}
	return key != ""
}

// Path returns the way from an ancestor to n, as in spec.ports[0].name. It
// uses keys as they were written, so it never holds a variable's value. For an
// ancestor in the host of an embedded document, the path leads through the host.
func (n *Node) Path(ancestor *Node) string {
	return strings.TrimPrefix(n.path(ancestor), ".")
}

// Steps returns the keys and indexes that lead from the root of n's document to the value n, as Follow takes them.
func (n *Node) Steps() []string {
	switch {
	case n.parent == nil:
		return nil
	case n.Key() != nil && n.Key().IsMergeKey(), n.parent.Key() != nil && n.parent.Key().IsMergeKey() && n.parent.Kind == Sequence:
		return n.parent.Steps()
	case n.Key() != nil:
		return append(n.parent.Steps(), n.Key().Value)
	default:
		return append(n.parent.Steps(), strconv.Itoa(n.Index()))
	}
}

func (n *Node) path(ancestor *Node) string {
	switch {
	case n == ancestor, n.parent == nil && n.document.host == nil:
		return ""
	case n.parent == nil:
		return n.document.host.path(ancestor)
	}
	above := n.parent.path(ancestor)
	if n.parent.isReplaced || n.parent.isNew {
		return above
	}
	if n.parent.Kind == Sequence {
		if key := n.parent.Key(); key != nil && key.IsMergeKey() {
			return above
		}
		return above + "[" + strconv.Itoa(n.Index()) + "]"
	}
	switch key := n.parent.Content[n.index&^1]; {
	case key.IsMergeKey():
		return above
	case isSimpleKey(key.Original()):
		return above + "." + key.Original()
	default:
		return above + "[" + strconv.Quote(key.Original()) + "]"
	}
}

// Counterpart returns the node that stands in another tree where n stands in its own, or else the nearest one above that.
// The other tree is n's before or after substitution.
func (n *Node) Counterpart(other *Node) (found *Node, isExact bool) {
	if n.parent == nil {
		return other, true
	}
	parent, isExact := n.parent.Counterpart(other)
	switch {
	case !isExact:
	case len(parent.Content) == len(n.parent.Content):
		return parent.Content[n.index], true
	case n.IsKey() && parent.Get(n.Value) != nil:
		return parent.Get(n.Value).Key(), true
	case n.Key() != nil && parent.Get(n.Key().Value) != nil:
		return parent.Get(n.Key().Value), true
	}
	return parent, false
}
