package schema

import (
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// AddCRDs adds each CustomResourceDefinition of a YAML or JSON stream, also
// from inside a List. It passes over other objects, and fails if there is no
// definition at all.
func (c *Catalog) AddCRDs(data []byte) error {
	found := 0
	for root, err := range yamledit.ParseAll(yamledit.Decode(data), yamledit.DefaultLimits()) {
		if err != nil {
			return err
		}
		found += c.addCRD(root)
	}
	if found == 0 {
		return fmt.Errorf("%w: there is no CustomResourceDefinition", ErrNoKind)
	}
	return nil
}

func (c *Catalog) addCRD(definition *yamledit.Node) (found int) {
	for _, item := range definition.Get("items").Items() {
		found += c.addCRD(item)
	}
	if !kube.TypeOf(definition).IsCRD() {
		return found
	}
	spec := definition.Get("spec")
	for _, version := range spec.Get("versions").Items() {
		if root := version.Get("schema", "openAPIV3Schema"); !root.IsNull() {
			c.add(textOf(spec, "group"), textOf(version, "name"), textOf(spec, "names", "kind"), objectType(root))
		}
	}
	return found + 1
}

// textOf returns a copy, which does not keep the whole document alive.
func textOf(n *yamledit.Node, keys ...string) string { return strings.Clone(n.Get(keys...).Text()) }
