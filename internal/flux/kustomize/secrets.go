package kustomize

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// secrets returns what no message may quote: the caller's secrets, and all that this build puts into a Secret.
func (v *view) secrets() secret.Values {
	values := v.request.Secrets.Clone()
	addEntry := func(entry string) {
		key, value, isPair := strings.Cut(entry, "=")
		values.Add(value)
		if !isPair {
			values.Add(key)
		}
	}
	for path, s := range v.read {
		if v.roles[path] == layout.SecretInput {
			for line := range strings.Lines(s.text) {
				values.Add(line)
				addEntry(line)
			}
		}
	}
	for _, s := range v.inputs {
		for _, origins := range s.index() {
			for _, o := range origins {
				switch n := o.node; {
				case n.IsKey():
				case isBelow(n, "secretGenerator") && isBelow(n, "literals"):
					addEntry(n.Value)
				case n.Root().Get("kind").Text() == "Secret" && (isBelow(n, "data") || isBelow(n, "stringData")):
					values.Add(n.Value)
				}
			}
		}
	}
	return values
}

func isBelow(n *yamledit.Node, key string) bool {
	return n != nil && (n.Key().Text() == key || isBelow(n.Parent(), key))
}
