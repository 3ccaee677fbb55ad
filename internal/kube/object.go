// Package kube reads what identifies a Kubernetes object from its YAML.
package kube

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// API groups with kinds that have rules of their own.
const (
	KustomizeGroup         = "kustomize.config.k8s.io"
	FluxKustomizationGroup = "kustomize.toolkit.fluxcd.io"
	HelmGroup              = "helm.toolkit.fluxcd.io"
	SourceGroup            = "source.toolkit.fluxcd.io"
	OperatorGroup          = "fluxcd.controlplane.io"
	OwnGroup               = "flux-transform.dev"
)

// FluxSystem is what `flux bootstrap` calls Flux's namespace, and the source and the Kustomization of its own repository.
const FluxSystem = "flux-system"

// CRDKind is the kind of object that defines a kind.
const CRDKind = "CustomResourceDefinition"

// Type is an object's apiVersion and kind.
type Type struct{ APIVersion, Kind string }

// TypeOf returns the type that a mapping declares. Either part may be empty.
func TypeOf(object *yamledit.Node) Type {
	return Type{object.Get("apiVersion").Text(), object.Get("kind").Text()}
}

// Complete reports whether both parts are set, as they are in a manifest.
func (t Type) Complete() bool { return t.APIVersion != "" && t.Kind != "" }

// Group returns the API group, which is empty for the core kinds.
func (t Type) Group() string {
	if group, _, ok := strings.Cut(t.APIVersion, "/"); ok {
		return group
	}
	return ""
}

// IsCore reports whether t is the given kind of the core group.
func (t Type) IsCore(kind string) bool { return t.Kind == kind && t.Group() == "" }

// IsFlux reports whether t is a kind of Flux, of Flux Operator or of this project.
func (t Type) IsFlux() bool {
	return strings.HasSuffix(t.Group(), ".fluxcd.io") || t.Group() == OperatorGroup || t.Group() == OwnGroup
}

// IsCRD reports whether t is CustomResourceDefinition.
func (t Type) IsCRD() bool { return t.Kind == CRDKind }

// IsKustomizeFile reports whether t is kustomize's own Kustomization or Component.
func (t Type) IsKustomizeFile() bool { return t.Group() == KustomizeGroup }

// IsFluxKustomization reports whether t is Flux's Kustomization.
func (t Type) IsFluxKustomization() bool {
	return t.Kind == "Kustomization" && t.Group() == FluxKustomizationGroup
}

// IsHelmRelease reports whether t is Flux's HelmRelease.
func (t Type) IsHelmRelease() bool { return t.Kind == "HelmRelease" && t.Group() == HelmGroup }

// Objects returns the items of a List or of an array of objects, or else the node itself.
func Objects(root *yamledit.Node) []*yamledit.Node {
	items := root.Get("items")
	isList := items.Is(yamledit.Sequence) && strings.HasSuffix(root.Get("kind").Text(), "List")
	if first := root.Items(); len(first) > 0 && TypeOf(first[0]).Complete() {
		items, isList = root, true
	}
	if !isList {
		return []*yamledit.Node{root}
	}
	var objects []*yamledit.Node
	for _, item := range items.Items() {
		objects = append(objects, Objects(item)...)
	}
	return objects
}

// Name returns "Kind/name" or "Kind/namespace/name" as the source spells it,
// or "" if the node has no kind.
func Name(object *yamledit.Node) string {
	kind, metadata := object.Get("kind").Original(), object.Get("metadata")
	if kind == "" {
		return ""
	}
	return Ref{Kind: kind, Namespace: metadata.Get("namespace").Original(), Name: metadata.Get("name").Original()}.String()
}

// ReleaseName returns the name that helm-controller gives to Helm for a HelmRelease.
func ReleaseName(release *yamledit.Node) string {
	name := release.Get("metadata", "name").Text()
	if target := release.Get("spec", "targetNamespace").Text(); target != "" {
		name = target + "-" + name
	}
	const longest = 53
	name = cmp.Or(release.Get("spec", "releaseName").Text(), name)
	if len(name) > longest {
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s-%x", name[:40], sum[:6])
	}
	return name
}

// DefaultValuesKey is the key that an entry of a HelmRelease's valuesFrom reads unless it names another.
const DefaultValuesKey = "values.yaml"

// ValuesKey returns the key that an entry of valuesFrom reads in its object.
func ValuesKey(entry *yamledit.Node) string {
	return cmp.Or(entry.Get("valuesKey").Text(), DefaultValuesKey)
}

// IsEncrypted reports whether SOPS encrypted the document. Any change to it
// would break its checksum.
func IsEncrypted(root *yamledit.Node) bool { return root.Get("sops", "mac") != nil }

// IsEncryptedText reports whether SOPS encrypted a file, in any of its formats.
func IsEncryptedText(text string) bool {
	return strings.Contains(text, "ENC[AES256_GCM,") && strings.Contains(text, "sops") && strings.Contains(text, "mac")
}

// IsJSONPatch reports whether root is a list of RFC 6902 operations.
func IsJSONPatch(root *yamledit.Node) bool {
	for _, operation := range root.Items() {
		if operation.Get("op") == nil || operation.Get("path") == nil {
			return false
		}
	}
	return len(root.Items()) > 0
}

// IsPatchText reports whether n is the text of a patch for kustomize, as in a Flux Kustomization or a post-renderer.
func IsPatchText(n *yamledit.Node) bool {
	return n.Key().Text() == "patch" && n.Text() != "" && (n.Parent().Parent().Key().Text() == "patches" || n.Parent().Get("target", "kind") != nil)
}

// StepsInObject returns the keys and indexes that lead to a value in its object, or in the one that its patch is applied to.
func StepsInObject(n *yamledit.Node) []string {
	steps := n.Steps()
	if len(steps) < 2 || steps[1] != "value" || !IsJSONPatch(n.Root()) {
		return steps
	}
	operation, _ := n.Root().Follow(steps[:1])
	return append(PatchPath(operation), steps[2:]...)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// PatchPath returns the steps of a JSON patch operation's path.
func PatchPath(operation *yamledit.Node) []string { return PointerSteps(operation.Get("path").Text()) }

// PointerSteps returns the keys and indexes of a JSON pointer.
func PointerSteps(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = pointerEscapes.Replace(step)
	}
	return steps
}

// ShardLabel says which of several instances of a Flux controller looks after an object.
const ShardLabel = "sharding.fluxcd.io/key"

var generatorHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// WithoutHash returns the name of a ConfigMap or Secret without the hash of its content that a generator adds.
func WithoutHash(name string) string { return generatorHash.ReplaceAllString(name, "") }

// AtPointer returns the node that a JSON pointer names, or else the last one on the way to it.
func AtPointer(root *yamledit.Node, pointer string) *yamledit.Node {
	n, _ := root.Follow(PointerSteps(pointer))
	return n
}
