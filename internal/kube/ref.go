package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Ref names an object.
type Ref struct {
	// APIVersion gives the object's group and version. Without it and Group, the kind is a core one.
	APIVersion string `json:"apiVersion,omitempty"`
	// Group stands in for APIVersion, whatever the version.
	Group string `json:"group,omitempty"`
	// Kind is the object's kind.
	Kind string `json:"kind"`
	// Name is the object's name.
	Name string `json:"name"`
	// Namespace is needed only to tell objects of one name apart.
	Namespace string `json:"namespace,omitempty"`
}

// RefTo returns the reference to an object.
func RefTo(object *yamledit.Node) Ref {
	t, metadata := TypeOf(object), object.Get("metadata")
	return Ref{APIVersion: t.APIVersion, Kind: t.Kind, Name: metadata.Get("name").Text(), Namespace: metadata.Get("namespace").Text()}
}

// APIGroup returns the group, however it is given.
func (r Ref) APIGroup() string { return cmp.Or(r.Group, Type{APIVersion: r.APIVersion}.Group()) }

// Versions returns the version, or none if any will do.
func (r Ref) Versions() []string {
	if r.Group != "" || r.APIVersion == "" {
		return nil
	}
	return []string{r.APIVersion[strings.IndexByte(r.APIVersion, '/')+1:]}
}

// String returns Kind/name or Kind/namespace/name.
func (r Ref) String() string {
	return strings.Join(slices.DeleteFunc([]string{r.Kind, r.Namespace, r.Name}, func(part string) bool { return part == "" }), "/")
}

// MayBe reports whether two references can be to one object. One without a
// namespace may be cluster-scoped, or get its namespace later.
func (r Ref) MayBe(other Ref) bool {
	return r.Kind == other.Kind && r.Name == other.Name && r.APIGroup() == other.APIGroup() &&
		(r.Namespace == other.Namespace || r.Namespace == "" || other.Namespace == "")
}

// IsSecret reports whether r names a Secret. Discovery also knows kinds in lower case.
func (r Ref) IsSecret() bool { return strings.EqualFold(r.Kind, "Secret") && r.APIGroup() == "" }

// Key returns r as a key of a map: with its group, and without a version.
func (r Ref) Key() Ref {
	return Ref{Group: r.APIGroup(), Kind: r.Kind, Name: r.Name, Namespace: r.Namespace}
}

// In returns r with a default for its namespace.
func (r Ref) In(namespace string) Ref {
	r.Namespace = cmp.Or(r.Namespace, namespace)
	return r
}

// Compare orders references by their names.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(strings.Compare(r.String(), other.String()), strings.Compare(r.APIVersion, other.APIVersion), strings.Compare(r.Group, other.Group))
}
