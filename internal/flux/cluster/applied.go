package cluster

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/transform"
)

// appliedObject is an object of a Kustomization's output, read for what it means to others.
type appliedObject struct {
	object *yamledit.Node
	locate func(*yamledit.Node) transform.Place
	// isPending is set if Flux has yet to substitute in it, and to undo its escapes.
	isPending bool
	// before is the object before substitution, if a secret went into its output.
	before *yamledit.Node
}

// objects reads those documents of an output that can matter to other units.
func (u *Unit) objects(text string, isPending bool) []appliedObject {
	var objects []appliedObject
	hasSecrets := u.hasSecrets()
	for i, source := range yamledit.Split(text) {
		before := u.Built.Objects[i]
		if kind := before.Get("kind").Text(); !slices.Contains([]string{"Kustomization", "ConfigMap", "Secret"}, kind) && !strings.Contains(kind, "$") {
			continue
		}
		document, err := yamledit.Parse(source, yamledit.NoLimits())
		if err != nil || document.Root == nil {
			continue // The transform has read this very text, and may have left the object out.
		}
		a := appliedObject{
			object:    document.Root,
			isPending: isPending && kube.OptOutOf(before.Get("metadata"))&kube.NoSubstitution == 0,
			locate: func(n *yamledit.Node) transform.Place {
				for twin(n, before) == nil {
					n = n.Parent()
				}
				offset := kustomize.WholeNode
				if n.Style == yamledit.Block {
					offset = 0
				}
				return u.Built.Locate(twin(n, before), offset)
			},
		}
		if hasSecrets {
			a.before = before
		}
		objects = append(objects, a)
	}
	return objects
}

// definition is the variables that one object gives.
type definition map[string]definedValue

type definedValue struct {
	transform.Variable
	// isUnknown is set if Git has the name and not the value.
	isUnknown bool
	// fault is set if Flux would refuse the entry.
	fault string
	place func() transform.Place
}

// settle returns a text as it will be in the cluster, or false if that depends on a variable that is not in Git.
func (a appliedObject) settle(text string) (string, bool) {
	if !a.isPending {
		return text, true
	}
	tokens, err := placeholder.Scan(text, len(text))
	if err != nil || slices.ContainsFunc(tokens, func(t placeholder.Token) bool { return t.Kind != placeholder.Escape }) {
		return "", false
	}
	return strings.ReplaceAll(text, "$$", "$"), true
}

func (a appliedObject) value(key *yamledit.Node, text string, isSecret bool) definedValue {
	entry := key.Beside()
	value := definedValue{place: func() transform.Place { return a.locate(key) }}
	value.Secret = isSecret || a.before != nil && twin(entry, a.before).Text() != entry.Text()
	var known bool
	value.Value, known = a.settle(text)
	value.isUnknown = !known
	if !placeholder.ValidName(key.Value) {
		value.fault = yamledit.Quote(key.Value) + " is not a variable name, so Flux refuses to substitute"
	}
	return value
}

// definition returns false for an object that is no ConfigMap or Secret.
func (a appliedObject) definition() (definition, bool) {
	t := kube.TypeOf(a.object)
	d := definition{}
	for entry := range kube.Data(a.object) {
		value := a.value(entry.Key, entry.Value, t.IsCore("Secret"))
		isEncrypted := kube.IsEncrypted(a.object) && strings.HasPrefix(entry.Key.Beside().Text(), "ENC[")
		value.isUnknown = value.isUnknown || isEncrypted || !entry.Valid || kube.IsEncryptedText(entry.Value)
		d[entry.Key.Value] = value
	}
	return d, t.IsCore("ConfigMap") || t.IsCore("Secret")
}

// kustomization also returns the first node that its build needs and that is not settled, or nil.
func (a appliedObject) kustomization() (*Kustomization, *yamledit.Node) {
	k := &Kustomization{Flux: kustomize.Flux{Object: a.object, Locate: a.locate}, inline: definition{}}
	for key, value := range k.spec("postBuild", "substitute").Entries() {
		k.inline[key.Value] = a.value(key, value.Text(), false)
	}

	needed := []*yamledit.Node{
		a.object.Get("metadata", "name"), a.object.Get("metadata", "namespace"),
		k.spec("path"), k.spec("sourceRef"), k.spec("postBuild", "substituteFrom"),
	}
	for _, field := range kustomize.Fields() {
		needed = append(needed, k.spec(field))
	}
	for _, field := range needed {
		for n := range field.Scalars() {
			text, known := a.settle(n.Value)
			if !known {
				return k, n
			}
			if text != n.Value {
				n.SetString(text)
			}
		}
	}
	return k, nil
}

// twin returns the node that stands in another object where n stands in its own, or nil.
func twin(n, other *yamledit.Node) *yamledit.Node {
	if n.Parent() == nil {
		return other
	}
	parent := twin(n.Parent(), other)
	if parent == nil || len(parent.Content) != len(n.Parent().Content) {
		if n.Key() != nil {
			return parent.Get(n.Key().Value)
		}
		return nil
	}
	return parent.Content[n.Index()]
}
