package cluster

import (
	"cmp"
	"path"
	"regexp"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/transform"
)

// defaultNamespace is where bootstrap puts Flux, and is assumed for an object that names none.
const defaultNamespace = "flux-system"

// Kustomization is a Flux Kustomization, as the cluster would hold it.
type Kustomization struct {
	kustomize.Flux
	// inline is its postBuild.substitute.
	inline definition
}

// reference names an object.
type reference struct{ kind, namespace, name string }

func (r reference) String() string { return r.kind + " " + r.namespace + "/" + r.name }

func referenceTo(object *yamledit.Node) reference {
	metadata := object.Get("metadata")
	return reference{object.Get("kind").Text(), cmp.Or(metadata.Get("namespace").Text(), defaultNamespace), metadata.Get("name").Text()}
}

// refers reads a reference in k's spec, whose namespace defaults to k's own.
func (k *Kustomization) refers(n *yamledit.Node) reference {
	return reference{cmp.Or(n.Get("kind").Text(), "Kustomization"), cmp.Or(n.Get("namespace").Text(), k.id().namespace), n.Get("name").Text()}
}

func (k *Kustomization) id() reference { return referenceTo(k.Object) }

func (k *Kustomization) source() reference { return k.refers(k.spec("sourceRef")) }

func (k *Kustomization) spec(keys ...string) *yamledit.Node { return k.Object.Get("spec").Get(keys...) }

func (k *Kustomization) path() string { return path.Clean("/" + k.spec("path").Text()) }

// Place returns where the first of the nodes that exists was written, or else k.
func (k *Kustomization) Place(nodes ...*yamledit.Node) transform.Place {
	n := cmp.Or(append(nodes, k.Object)...)
	place := k.Locate(n)
	place.Object, place.Field = kube.Name(k.Object), n.Path(k.Object)
	return place
}

var objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

// folder returns "namespace/name", or false if either could not be a name in Kubernetes, or on a disk.
func (k *Kustomization) folder() (string, bool) {
	id := k.id()
	return id.namespace + "/" + id.name, objectName.MatchString(id.namespace) && objectName.MatchString(id.name)
}
