package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// fieldWalk collects the values that differ between two versions of an object.
type fieldWalk struct {
	pair
	mask    mask
	changes []FieldChange
	madeUp  []string
}

func compareFields(p pair, m mask) (changes []FieldChange, madeUp []string) {
	w := fieldWalk{pair: p, mask: m}
	w.walk("", p.before.node, p.after.node)
	return w.changes, w.madeUp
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

// leavesOut is true for the block in which SOPS keeps its keys and checksum.
func (o *object) leavesOut(n *yamledit.Node) bool {
	return n != nil && n == o.node.Get("sops") && kube.IsEncrypted(o.node)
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
		shown := w.mask.redactAnyCase(name)
		if w.hidesKey(entries[name][0], entries[name][1]) {
			shown = masked
		}
		step := "." + shown
		if shown == "" || strings.ContainsAny(shown, `./[]" `) {
			step = "[" + strconv.Quote(shown) + "]"
		}
		w.walk(path+step, entries[name][0], entries[name][1])
	}
}

// value records a change. Where either side may be secret, both are masked: the other is likely an older secret.
func (w *fieldWalk) value(path string, before, after *yamledit.Node) {
	oldText, wasVolatile := w.before.steady(before)
	newText, isVolatile := w.after.steady(after)
	// The stand-ins for chance repeat, so this is a change beside them, or one more of them earlier in the chart.
	if wasVolatile && isVolatile && oldText == newText {
		w.madeUp = append(w.madeUp, strings.TrimPrefix(path, "."))
		return
	}
	isSecret := w.hides(before, w.before) || w.hides(after, w.after)
	shown := func(n *yamledit.Node, text string) string {
		switch {
		case n == nil:
			return ""
		case isSecret:
			return masked
		case text != n.Text():
			return text
		default:
			return string(n.JSON())
		}
	}
	change := FieldChange{Path: strings.TrimPrefix(path, ".")}
	if !isSecret && (hasLines(before) || hasLines(after)) {
		_, change.Lines, _ = strings.Cut(udiff.Unified("a", "b", oldText, newText), "+++ b\n")
	} else {
		change.Before, change.After = shown(before, oldText), shown(after, newText)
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

// hidesKey reports whether a secret may have gone into the key of an entry, which one side may lack.
func (w *fieldWalk) hidesKey(before, after *yamledit.Node) bool {
	value, in := after, w.after
	if after == nil {
		value, in = before, w.before
	}
	mapping, comesOrGoes := value.Parent(), before == nil || after == nil
	return slices.ContainsFunc([]*Owner{w.before.owner, w.after.owner}, func(owner *Owner) bool {
		return owner.hasSecretKeyIn(mapping.Path(in.node)) || owner.isUntraced() && comesOrGoes && hasFreeKeys(mapping)
	})
}
