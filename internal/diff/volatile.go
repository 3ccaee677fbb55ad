package diff

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const madeUp = "(made up on each render)"

// steady returns the text of a value, with a mark for each line that a chart makes up. The value may be nil.
func (o *object) steady(n *yamledit.Node) (text string, isVolatile bool) {
	i := slices.IndexFunc(o.owner.Volatile, func(field Field) bool {
		return n != nil && o.owner.keyOf(field.Object) == o.key && field.Path == n.Path(o.node)
	})
	if i < 0 {
		return n.Text(), false
	}
	inLater := map[string]bool{}
	for line := range strings.SplitSeq(o.owner.Volatile[i].Later, "\n") {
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

func (o *object) isVolatile(n *yamledit.Node) bool {
	_, isVolatile := o.steady(n)
	return isVolatile
}
