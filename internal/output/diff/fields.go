package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// fieldWalk collects the values that differ between two versions of an object.
type fieldWalk struct {
	pair
	mask    mask
	changes []FieldChange
}

func compareFields(p pair, m mask) []FieldChange {
	w := fieldWalk{pair: p, mask: m}
	w.walk("", p.before.node, p.after.node)
	return w.changes
}

// walk compares two nodes, of which one may be nil.
func (w *fieldWalk) walk(path string, before, after *yamledit.Node) {
	if isEqual(before, after) || w.before.leavesOut(before) || w.after.leavesOut(after) {
		return
	}
	switch either := cmp.Or(after, before); {
	case before != nil && after != nil && before.Kind != after.Kind:
		w.walk(path, before, nil)
		w.walk(path, nil, after)
	case isLeaf(before) && isLeaf(after), w.before.isSecretWhole(before), w.after.isSecretWhole(after):
		w.value(path, before, after)
	case either.Is(yamledit.Mapping):
		w.mapping(path, before, after)
	default:
		w.sequence(path, before, after)
	}
}

func isEqual(a, b *yamledit.Node) bool {
	return a == b || a != nil && b != nil && slices.Equal(a.JSON(), b.JSON())
}

func isLeaf(n *yamledit.Node) bool { return n == nil || len(n.Content) == 0 }

// leavesOut is true for a volatile field, and for the block in which SOPS keeps its keys and checksum.
func (o *object) leavesOut(n *yamledit.Node) bool {
	if n == nil {
		return false
	}
	return n == o.node.Get("sops") && kube.IsEncrypted(o.node) || slices.ContainsFunc(o.owner.Volatile, func(field Field) bool {
		return o.owner.keyOf(field.Object) == o.key && field.Path == n.Path(o.node)
	})
}

// isSecretWhole reports whether a secret variable gave n its value, so that its keys are secret too.
func (o *object) isSecretWhole(n *yamledit.Node) bool {
	return n != nil && n != o.node && len(o.owner.SecretFields) > 0 && slices.Contains(o.owner.SecretFields, n.Path(o.node))
}

func (w *fieldWalk) mapping(path string, before, after *yamledit.Node) {
	entries := map[string][2]*yamledit.Node{}
	var names []string
	for side, mapping := range []*yamledit.Node{before, after} {
		for key, value := range mapping.Entries() {
			values := entries[key.Value]
			values[side] = value
			entries[key.Value], names = values, append(names, key.Value)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		step := "." + w.mask.redact(name)
		if name == "" || strings.ContainsAny(name, `./[]" `) {
			step = "[" + strconv.Quote(w.mask.redact(name)) + "]"
		}
		w.walk(path+step, entries[name][0], entries[name][1])
	}
}

// value records a change. Where either side may be secret, both are masked: the other is likely an older secret.
func (w *fieldWalk) value(path string, before, after *yamledit.Node) {
	isSecret := w.hides(before, w.before) || w.hides(after, w.after)
	shown := func(n *yamledit.Node) string {
		switch {
		case n == nil:
			return ""
		case isSecret:
			return masked
		default:
			return string(n.JSON())
		}
	}
	change := FieldChange{Path: strings.TrimPrefix(path, ".")}
	if !isSecret && (hasLines(before) || hasLines(after)) {
		_, change.Lines, _ = strings.Cut(udiff.Unified("a", "b", before.Text(), after.Text()), "+++ b\n")
	} else {
		change.Before, change.After = shown(before), shown(after)
	}
	w.changes = append(w.changes, change)
}

func hasLines(n *yamledit.Node) bool {
	return strings.Contains(strings.TrimSuffix(n.Text(), "\n"), "\n")
}

// hides asks both owners, since a field may be known as secret on one side only.
func (w *fieldWalk) hides(n *yamledit.Node, in *object) bool {
	if n == nil {
		return false
	}
	path := n.Path(in.node)
	return w.mask.hides(n, path, w.before.owner) || w.mask.hides(n, path, w.after.owner)
}
