package lint

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// difference is a field of Helm's values, with two values in JSON.
type difference struct{ path, given, meant string }

// compareAsValues is for text in a ConfigMap or a Secret, given twice in JSON. The transform types such text
// as YAML if a HelmRelease reads it, and then only its meaning counts. It returns nil if the text is no YAML map.
func compareAsValues(n *yamledit.Node, given, meant string) (first *difference, differs bool) {
	var roots [2]*yamledit.Node
	for i, encoded := range []string{given, meant} {
		var text string
		if json.Unmarshal([]byte(encoded), &text) != nil || !isEntry(n) {
			return nil, false
		}
		documents := yamledit.Roots(text, yamledit.DefaultLimits())
		if len(documents) != 1 || !documents[0].Is(yamledit.Mapping) {
			return nil, false
		}
		roots[i] = documents[0]
	}
	if d := firstDifference(roots[0], roots[1]); d != nil {
		return d, true
	}
	return &difference{}, false
}

func isEntry(n *yamledit.Node) bool {
	t := kube.TypeOf(n.Root())
	return (t.IsCore("ConfigMap") || t.IsCore("Secret")) && n.Parent().Parent() == n.Root()
}

func firstDifference(given, meant *yamledit.Node) *difference {
	if given.Kind == meant.Kind && given.Kind != yamledit.Scalar && len(given.Content) == len(meant.Content) {
		for i, child := range given.Content {
			if d := firstDifference(child, meant.Content[i]); d != nil {
				return d
			}
		}
		return nil
	}
	if bytes.Equal(given.JSON(), meant.JSON()) {
		return nil
	}
	return &difference{cmp.Or(meant.Path(nil), "the values"), string(given.JSON()), string(meant.JSON())}
}
