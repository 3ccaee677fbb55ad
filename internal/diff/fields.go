package diff

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// fieldWalk collects the values that differ between two versions of an object.
type fieldWalk struct {
	pair
	mask mask
	// The walk fills the change's Fields, shown and madeUp.
	*Change
}

// walk compares two nodes, of which one may be nil.
func (w *fieldWalk) walk(path string, before, after *yamledit.Node) {
	if isEqual(before, after) || w.before.leavesOut(before) || w.after.leavesOut(after) {
		return
	}
	firstField, firstLine := len(w.Fields), len(w.shown)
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
	// A large collection that comes or goes takes one line.
	if count := len(w.Fields) - firstField; (before == nil || after == nil) && count > maxChanged {
		whole := fmt.Sprintf("(%d fields)", count)
		line := describe(path, "", whole)
		if after == nil {
			line = describe(path, whole, "")
		}
		w.shown = append(w.shown[:firstLine], line)
	}
}

func isEqual(a, b *yamledit.Node) bool {
	return a == b || a != nil && b != nil && slices.Equal(a.JSON(), b.JSON())
}

func isLeaf(n *yamledit.Node) bool { return n == nil || len(n.Content) == 0 }

// leavesOut reports whether n is the block in which SOPS keeps its keys and checksum, which is not compared.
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
		inner := strings.TrimPrefix(path+"."+shown, ".")
		if shown == "" || strings.ContainsAny(shown, `./[]" `) {
			inner = path + "[" + strconv.Quote(shown) + "]"
		}
		w.walk(inner, entries[name][0], entries[name][1])
	}
}

// value records a change. Where either side may be secret, both are masked: the other is likely an older secret.
func (w *fieldWalk) value(path string, before, after *yamledit.Node) {
	oldText, wasVolatile := w.before.steady(before)
	newText, isVolatile := w.after.steady(after)
	// Only generated lines differ, so the field is not compared.
	if wasVolatile && isVolatile && oldText == newText {
		w.madeUp = append(w.madeUp, path)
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
	change := FieldChange{Path: path}
	if !isSecret && (hasLines(before) || hasLines(after)) {
		_, change.Lines, _ = strings.Cut(udiff.Unified("a", "b", oldText, newText), "+++ b\n")
	} else {
		change.Before, change.After = shown(before, oldText), shown(after, newText)
	}
	bySize := ""
	if !isSecret {
		bySize = change.bySize(oldText, newText, cmp.Or(after, before).Parent().Key().Text() == "binaryData")
	}
	w.add(change, bySize)
}

// add records a change, with the line that stands for it if it is not to be shown in full.
func (w *fieldWalk) add(change FieldChange, line string) {
	if line == "" {
		line = change.describe()
	}
	w.Fields, w.shown = append(w.Fields, change), append(w.shown, line)
}

func hasLines(n *yamledit.Node) bool {
	return strings.Contains(strings.TrimSuffix(n.Text(), "\n"), "\n")
}

// hides reports whether a value must be masked. It asks both owners, since only one side may know that the field is secret.
func (w *fieldWalk) hides(n *yamledit.Node, in *object) bool {
	if n == nil {
		return false
	}
	path := n.Path(in.node)
	return w.before.owner.hides(path) || w.after.owner.hides(path) || w.mask.In(n.Text()) || secret.IsData(n)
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

// sequence matches items by name if each has one of its own, and else by position.
func (w *fieldWalk) sequence(path string, before, after *yamledit.Node) {
	oldNames, oldItems := w.before.named(before)
	newNames, newItems := w.after.named(after)
	if oldItems == nil || newItems == nil {
		w.byPosition(path, before.Items(), after.Items())
		return
	}
	walk := func(name string) {
		w.walk(path+"[name="+w.mask.redactAnyCase(name)+"]", oldItems[name], newItems[name])
	}
	var oldOrder, newOrder []string
	for _, name := range oldNames {
		if newItems[name] == nil {
			walk(name)
		} else {
			oldOrder = append(oldOrder, name)
		}
	}
	for _, name := range newNames {
		walk(name)
		if oldItems[name] != nil {
			newOrder = append(newOrder, name)
		}
	}
	// The order has a meaning, as for init containers and for variables that refer to each other.
	if !slices.Equal(oldOrder, newOrder) {
		w.add(FieldChange{Path: path + "[*].name", Before: w.list(oldOrder), After: w.list(newOrder)}, "")
	}
}

func (w *fieldWalk) list(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = yamledit.Quote(w.mask.redactAnyCase(name))
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// named returns a list's names in order, and its items by name. The map is nil if names cannot stand for the items.
func (o *object) named(list *yamledit.Node) ([]string, map[string]*yamledit.Node) {
	var names []string
	items := map[string]*yamledit.Node{}
	for _, item := range list.Items() {
		node := item.Get("name")
		name := node.Text()
		if _, isVolatile := o.steady(node); name == "" || items[name] != nil || isVolatile || o.owner.hides(node.Path(o.node)) {
			return nil, nil
		}
		names, items[name] = append(names, name), item
	}
	return names, items
}

// byPosition compares two lists item by item. It first drops the items that both end with, so that an insertion does not shift
// them all.
func (w *fieldWalk) byPosition(path string, before, after []*yamledit.Node) {
	for len(before) > 0 && len(after) > 0 && isEqual(before[len(before)-1], after[len(after)-1]) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	at := func(items []*yamledit.Node, i int) *yamledit.Node {
		if i < len(items) {
			return items[i]
		}
		return nil
	}
	for i := range max(len(before), len(after)) {
		w.walk(fmt.Sprintf("%s[%d]", path, i), at(before, i), at(after, i))
	}
}

const madeUp = "(made up on each render)"

// steady returns the text of a value, with a mark in place of each line that a chart generates anew on each render. The value may
// be nil.
func (o *object) steady(n *yamledit.Node) (text string, isVolatile bool) {
	if n == nil {
		return "", false
	}
	later, isVolatile := o.owner.Volatile[Field{kube.RefTo(o.node), n.Path(o.node)}]
	if !isVolatile {
		return n.Text(), false
	}
	inLater := map[string]bool{}
	for line := range strings.SplitSeq(later, "\n") {
		inLater[line] = true
	}
	text = n.Text()
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && o.ref.IsSecret() && n.Parent() == o.node.Get("data") {
		text = string(decoded)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !inLater[line] {
			lines[i] = madeUp
		}
	}
	return strings.Join(lines, "\n"), true
}
