package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
		w.changes = append(w.changes, FieldChange{Path: strings.TrimPrefix(path, ".") + "[*].name", Before: w.list(oldOrder), After: w.list(newOrder)})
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
		if name == "" || items[name] != nil || o.isVolatile(node) || o.owner.hides(node.Path(o.node)) {
			return nil, nil
		}
		names, items[name] = append(names, name), item
	}
	return names, items
}

// byPosition first drops the items that both lists end with, so that an insertion does not shift them all.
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
