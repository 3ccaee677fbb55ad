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
	found := false
	for root, err := range yamledit.ParseAll(yamledit.Decode(data), yamledit.DefaultLimits()) {
		if err != nil {
			return err
		}
		for _, object := range kube.Objects(root) {
			if kube.TypeOf(object).IsCRD() {
				c.addCRD(object.Get("spec"))
				found = true
			}
		}
	}
	if !found {
		return fmt.Errorf("%w: there is no CustomResourceDefinition", ErrNoKind)
	}
	return nil
}

func (c *Catalog) addCRD(spec *yamledit.Node) {
	for _, version := range spec.Get("versions").Items() {
		if root := version.Get("schema", "openAPIV3Schema"); !root.IsNull() {
			c.add(textOf(spec, "group"), textOf(version, "name"), textOf(spec, "names", "kind"), objectType(root))
		}
	}
}

// textOf returns a copy, which does not keep the whole document alive.
func textOf(n *yamledit.Node, keys ...string) string { return strings.Clone(n.Get(keys...).Text()) }
