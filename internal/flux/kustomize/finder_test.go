package kustomize

import (
	"fmt"
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestABuiltValueIsFoundInItsLikeliestSource(t *testing.T) {
	object := func(kind, name, spec string) string {
		return fmt.Sprintf(`{"kind": %q, "metadata": {"name": %q}, "spec": %s}`, kind, name, spec)
	}
	const here = `{"list": [{"k": "v"}]}`
	for name, c := range map[string]struct{ built, likely, other string }{
		"the same object":        {object("A", "web", here), object("A", "web", here), object("A", "we", here)},
		"a name with a prefix":   {object("A", "x-web", here), object("A", "web", here), object("A", "db", here)},
		"the same kind":          {object("A", "x-web", here), object("A", "web", here), object("B", "web", here)},
		"the same path":          {object("A", "web", here), object("A", "patch", here), object("A", "web", `{"k": "v"}`)},
		"an item that has moved": {object("A", "web", here), object("A", "web", `{"list": [{}, {"k": "v"}]}`), object("A", "web", `{"k": "v"}`)},
		"the same key":           {object("A", "web", here), `{"k": "v"}`, `{"other": "v"}`},
	} {
		for _, order := range [][]string{{c.likely, c.other}, {c.other, c.likely}} {
			b := &Built{}
			for _, text := range order {
				b.inputs = append(b.inputs, &input{name: text, text: text, limits: yamledit.DefaultLimits(), isYAML: true})
			}
			n := yamledit.FirstRoot(c.built).Get("spec", "list").Items()[0].Get("k")
			if got := b.Locate(n, WholeNode).File; got != c.likely {
				t.Errorf("%s: got %s", name, got)
			}
		}
	}
}
