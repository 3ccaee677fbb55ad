package walk

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// defaultNamespace is assumed for an object that names none.
const defaultNamespace = kube.FluxSystem

// unknownMark starts a value that a template has made from something that only the cluster knows.
const unknownMark = "(unknown)"

// isOpaque reports whether a text is made up or encrypted, in whole or in part.
func isOpaque(text string) bool {
	return strings.Contains(text, unknownMark) || strings.Contains(text, "ENC[AES256_GCM,")
}

// key names an object among those of all clusters.
type key struct {
	// cluster is empty for the one that Flux runs in.
	cluster string
	kube.Ref
	// topic is set for a note that one task leaves for others about that object.
	topic topic
}

// topic is what a note is about.
type topic uint8

const (
	// valuesTypes says what types a release's chart gives to the values in the object.
	valuesTypes topic = iota + 1
	// skipping says that the object is not followed.
	skipping
	// belowChart is no note, but an object that comes from a chart. Only what comes from a chart too can read it.
	belowChart
)

// about returns the key of a note on the object.
func (k key) about(t topic) key {
	k.topic = t
	return k
}

// beside returns the key of another object in the same cluster.
func (k key) beside(ref kube.Ref) key { return key{cluster: k.cluster, Ref: ref} }

// path returns "namespace/name".
func (k key) path() string { return k.Namespace + "/" + k.Name }

// state differs between two objects or notes if a task could tell them apart.
type state struct {
	text string
	// What is too large to compare, and never changes, counts by its identity.
	files *source.Source
	node  *yamledit.Node
	typ   *schema.Type
}

// Object is an object as the cluster would hold it. It does not change once its task has ended.
type Object struct {
	Node *yamledit.Node
	key  key
	// locate returns where a node was written; for a block scalar, where its text starts.
	locate func(*yamledit.Node) transform.Place
	// isSecret, if set, reports whether a secret value went into a scalar.
	isSecret func(*yamledit.Node) bool
	// isPending is set if Flux has yet to substitute in it, and to undo its escapes.
	isPending bool
	state     state
	owner     *task

	// schemas is set for a CRD, and files for an artifact.
	schemas func() *schema.Catalog
	files   *source.Source
	// open has the Helm values in it whose type a chart may decide.
	open []hooks.OpenValue
	// types and verdicts are set for a note on the topic valuesTypes.
	types    hooks.ValuesTypes
	verdicts map[string]hooks.Verdict
	// moved has the entries of that object whose images the release moves.
	moved []string
}

func refTo(object *yamledit.Node) kube.Ref { return kube.RefTo(object).Key().In(defaultNamespace) }

// phrase names an object in a sentence.
func phrase(ref kube.Ref) string { return ref.Kind + " " + ref.Namespace + "/" + ref.Name }

func phrases(refs []kube.Ref) (names []string) {
	for _, ref := range refs {
		names = append(names, phrase(ref))
	}
	return names
}

// Ref returns the object's name, with its namespace.
func (o *Object) Ref() kube.Ref { return o.key.Ref }

// IsPending reports whether Flux has yet to substitute in the object.
func (o *Object) IsPending() bool { return o.isPending }

// HoldsSecret reports whether a secret value went into the object.
func (o *Object) HoldsSecret() bool { return o.holdsSecret(o.Node) }

// Spec returns a field of the object's spec, or nil.
func (o *Object) Spec(keys ...string) *yamledit.Node { return o.Node.Get("spec").Get(keys...) }

// Place returns where the first of the nodes that exists was written, or else the object.
func (o *Object) Place(nodes ...*yamledit.Node) transform.Place {
	n := cmp.Or(append(nodes, o.Node)...)
	place := o.locate(n)
	place.Object, place.Field = kube.Name(o.Node), n.Path(o.Node)
	return place
}

// refers reads a reference in the object's spec, whose namespace defaults to the object's own.
func (o *Object) refers(n *yamledit.Node, kind kube.Ref) kube.Ref {
	kind.Kind = cmp.Or(n.Get("kind").Text(), kind.Kind)
	return named(kind, cmp.Or(n.Get("namespace").Text(), o.key.Namespace), n.Get("name").Text())
}

func (o *Object) holdsSecret(n *yamledit.Node) bool {
	return o.isSecret != nil && slices.ContainsFunc(slices.Collect(n.Scalars()), o.isSecret)
}

// settle returns a text as it will be in the cluster, or false if that depends on a variable that is not in Git.
func (o *Object) settle(text string) (string, bool) {
	if isUnknown := isOpaque(text); isUnknown || !o.isPending {
		return text, !isUnknown
	}
	if len(placeholder.All(text)) > 0 {
		return "", false
	}
	return strings.ReplaceAll(text, "$$", "$"), true
}

// settled returns the object with its name and some fields of its spec as they
// will be in the cluster, and the first node of those that is not known, or nil. A field is a path with dots, and "" is the whole spec.
func (o *Object) settled(fields ...string) (*Object, *yamledit.Node) {
	copied := *o
	if o.isPending {
		copied.Node = yamledit.FirstRoot(yamledit.Formatter{}.Format(o.Node))
	}
	needed := []*yamledit.Node{copied.Node.Get("metadata", "name"), copied.Node.Get("metadata", "namespace")}
	for _, field := range fields {
		needed = append(needed, copied.Spec(strings.FieldsFunc(field, func(r rune) bool { return r == '.' })...))
	}
	var unknown *yamledit.Node
	for _, field := range needed {
		for n := range field.Scalars() {
			if text, known := o.settle(n.Value); !known {
				unknown = cmp.Or(unknown, n)
			} else if text != n.Value {
				n.SetString(text)
			}
		}
	}
	return &copied, unknown
}

// applier returns the unit that applies the object. It is empty for an object from outside the walk.
func (o *Object) applier() *Unit {
	if o == nil || o.owner == nil || o.owner.unit == nil {
		return &Unit{}
	}
	return o.owner.unit
}

// inOutput returns the object as the output has it, with its images mirrored, or nil.
func (o *Object) inOutput() *yamledit.Node { return yamledit.FirstRoot(o.applier().document(o.Ref())) }

// hasSpecOf reports whether two objects have the same spec.
func (o *Object) hasSpecOf(other *Object) bool {
	return bytes.Equal(o.Spec().JSON(), other.Spec().JSON())
}

// applied returns the object as Flux will apply it, with its URL mirrored. It returns nil if its spec is not known.
func (o *Object) applied() *yamledit.Node {
	final := &Object{Node: cmp.Or(o.inOutput(), o.Node), isPending: o.isPending}
	if settled, unknown := final.settled(""); unknown == nil && !kube.IsEncrypted(o.Node) {
		return settled.Node
	}
	return nil
}

// keyOf returns the name under which other tasks ask for a built object, or false if none does.
func (v *view) keyOf(object *yamledit.Node) (key, bool) {
	if kube.TypeOf(object).IsCRD() {
		return crdKey(v.Cluster, object.Get("spec", "group").Text(), object.Get("spec", "names", "kind").Text()), true
	}
	ref := refTo(object)
	return key{cluster: v.Cluster, Ref: ref}, matters(ref)
}

// giveBuilt gives an object of the build to other tasks. before is that object before substitution.
func (v *view) giveBuilt(object, before *yamledit.Node, isPending bool) {
	k, ok := v.keyOf(object)
	if !ok {
		return
	}
	o := v.builtObject(object, before, isPending)
	o.key, o.open = k, v.openValues.of(refTo(before))
	if kube.TypeOf(object).IsCRD() {
		o.state, o.schemas = state{node: before}, sync.OnceValue(func() *schema.Catalog {
			var catalog schema.Catalog
			_ = catalog.AddCRDs([]byte(yamledit.Formatter{}.Format(object))) // A CRD that cannot be read types nothing, and the API server will say why.
			return &catalog
		})
	}
	v.give(o)
}

func (v *view) builtObject(object, before *yamledit.Node, isPending bool) *Object {
	built, variables := v.Built, v.Variables
	o := &Object{Node: object, isPending: isPending && !kube.OptsOut(before, kube.NoSubstitution)}
	o.locate = func(n *yamledit.Node) transform.Place {
		written, _ := n.Counterpart(before)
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
		written, _ := n.Counterpart(before)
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
