package walk

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// keyOf returns the name under which other tasks ask for a built object, or false if none does.
func (v *view) keyOf(object *yamledit.Node) (key, bool) {
	if kube.TypeOf(object).IsCRD() {
		return crdKey(v.Cluster, object.Get("spec", "group").Text(), object.Get("spec", "names", "kind").Text()), true
	}
	ref := refTo(object)
	return key{v.Cluster, ref}, matters(ref)
}

// giveBuilt takes an object and what it was before substitution.
func (v *view) giveBuilt(object, before *yamledit.Node, isPending bool) {
	k, ok := v.keyOf(object)
	if !ok {
		return
	}
	o := v.builtObject(object, before, isPending)
	o.key = k
	if kube.TypeOf(object).IsCRD() {
		o.state, o.schemas = fmt.Sprintf("%p", before), sync.OnceValue(func() *schema.Catalog {
			var catalog schema.Catalog
			_ = catalog.AddCRDs([]byte(yamledit.Formatter{}.Format(object))) // A CRD that cannot be read types nothing, and the API server will say why.
			return &catalog
		})
	}
	v.give(o)
}

func (v *view) builtObject(object, before *yamledit.Node, isPending bool) *Object {
	built, variables := v.Built, v.Variables
	o := &Object{Node: object, isPending: isPending && kube.OptOutOf(before.Get("metadata"))&kube.NoSubstitution == 0}
	o.locate = func(n *yamledit.Node) transform.Place {
		written, _ := twin(n, before)
		if written.Kind != yamledit.Scalar && written != before { // Only a scalar can be traced through a build.
			written = cmp.Or(written.Key(), longestScalar(written))
		}
		if strings.Contains(written.Value, "\n") {
			return built.Locate(written, 0)
		}
		return built.Locate(written, kustomize.WholeNode)
	}
	inherited, hasInherited := v.Secrets, v.isSecret
	o.isSecret = func(n *yamledit.Node) bool {
		written, _ := twin(n, before)
		return written.Value != n.Value && variables.namesSecret(written.Value) || hasInherited && (inherited.In(n.Value) || inherited.ShortIn(n.Value))
	}
	return o
}

// longestScalar returns the part of a node that is likeliest to stand in only one place.
func longestScalar(n *yamledit.Node) *yamledit.Node {
	longest := n
	for scalar := range n.Scalars() {
		if len(scalar.Value) > len(longest.Value) {
			longest = scalar
		}
	}
	return longest
}

// twin returns the node that stands in another object where n stands in its own, or else the nearest one above it.
func twin(n, other *yamledit.Node) (found *yamledit.Node, isExact bool) {
	if n.Parent() == nil {
		return other, true
	}
	parent, isExact := twin(n.Parent(), other)
	switch {
	case !isExact:
	case len(parent.Content) == len(n.Parent().Content):
		return parent.Content[n.Index()], true
	case n.IsKey() && parent.Get(n.Value) != nil:
		return parent.Get(n.Value).Key(), true
	case n.Key() != nil && parent.Get(n.Key().Value) != nil:
		return parent.Get(n.Key().Value), true
	}
	return parent, false
}
