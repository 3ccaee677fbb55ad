// Package migrate moves a Flux Kustomization's build and postBuild into a
// SourceTransform, and finds what that would change in the cluster.
package migrate

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// MadeForKey is the annotation by which a SourceTransform that a recursive one has made names its Kustomization.
const MadeForKey = "flux-transform.dev/made-for"

const byteOrderMark = "\ufeff"

// sharedFields are what a SourceTransform passes on, as they are, to those below it.
var sharedFields = []string{"allowEmpty", "images", "ignore", "charts"}

// Move says how a Kustomization gets its SourceTransform.
type Move struct {
	// Suffix follows the Kustomization's name in that of the SourceTransform.
	Suffix string
	// Shared is a spec whose sharedFields are copied.
	Shared *yamledit.Node
	// Recursive moves the Kustomizations below it too.
	Recursive bool
	// Patched, if set, is the Kustomization's spec with the patches of its parents.
	Patched *yamledit.Node
	// IsGenerated is set if the result goes into an artifact, and not into Git.
	IsGenerated bool
}

// Equal reports whether two moves, which may be nil, give one Kustomization the same SourceTransform.
func (m *Move) Equal(other *Move) bool {
	if m == nil || other == nil {
		return m == other
	}
	return m.Suffix == other.Suffix && m.fields(m.Patched) == other.fields(other.Patched)
}

// Rewrite returns what replaces a document that holds a Kustomization: a
// SourceTransform, and the Kustomization pointed at that.
func (m *Move) Rewrite(source yamledit.Source) (string, error) {
	source.Offset = 0
	document, err := yamledit.Parse(source, yamledit.NoLimits())
	if err != nil {
		return "", err
	}
	root := document.Root
	spec, name := root.Get("spec"), root.Get("metadata", "name").Text()
	effective := spec
	if m.Patched != nil && !isSame(spec, m.Patched) {
		effective = unquoted(m.Patched)
	}
	sourceTransform := "apiVersion: flux-transform.dev/v1alpha1\nkind: SourceTransform\n" + nested("metadata", m.metadata(root)) + nested("spec", m.fields(effective))

	// Flux substitutes after it decrypts, so encrypted objects still need its postBuild. So may a parent's patch.
	needsAll := !effective.Get("decryption").IsNull() || !isSame(spec.Get("postBuild"), effective.Get("postBuild"))
	keepsPostBuild := needsAll || reduceToSecrets(spec)
	walk.Repoint(spec, artifactKind, name+m.Suffix, "./", keepsPostBuild)
	if namespace := spec.Get("sourceRef", "namespace"); namespace != nil {
		namespace.Remove()
	}
	// Comments stay, unless a field that goes has an anchor that is used elsewhere.
	kustomization := only(root)
	if edits, err := document.Edits(); err == nil {
		kustomization = yamledit.Apply(source.Text, edits)
	}
	return encodedLike(source.Text, yamledit.Join([]string{"---\n" + sourceTransform, kustomization})), nil
}

// encodedLike gives a text the line ends and the byte order mark of the one that it replaces.
func encodedLike(original, text string) string {
	if line, _, _ := strings.Cut(original, "\n"); strings.HasSuffix(line, "\r") {
		text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	}
	if strings.HasPrefix(original, byteOrderMark) {
		text = byteOrderMark + text
	}
	return text
}

// reduceToSecrets leaves only the Secrets in a spec's postBuild, and reports whether there are any. Flux masks
// their values in the errors of an apply. It substitutes nothing, since the SourceTransform seals its output.
func reduceToSecrets(spec *yamledit.Node) bool {
	sources, secrets := spec.Get("postBuild", "substituteFrom"), secretsOf(spec)
	if len(secrets) == 0 {
		return false
	}
	if len(secrets) < len(sources.Items()) {
		sources.Clear()
		sources.SetCollection(&yamledit.Node{Kind: yamledit.Sequence, Content: secrets})
	}
	walk.RemoveField(spec, "postBuild", "substitute")
	walk.RemoveField(spec, "postBuild", "substituteStrategy")
	return true
}

// metadata returns that of the SourceTransform. It has the labels and annotations too, since a parent and a shard must treat the
// two objects alike.
func (m *Move) metadata(kustomization *yamledit.Node) string {
	text := only(kustomization.Get("metadata"), "name", "namespace", "labels", "annotations")
	metadata := yamledit.FirstRoot(text)
	if metadata == nil {
		return text
	}
	name := metadata.Get("name").Text()
	if m.Suffix != "" {
		metadata.Add([]string{"name"}, name+m.Suffix)
	}
	if m.IsGenerated {
		metadata.Add([]string{"annotations", MadeForKey}, name)
		// The parent has sealed its output before the shared fields came into it.
		if placeholder.Present(only(m.Shared, sharedFields...)) && m.Shared.Get("undefined").Text() != string(transform.UndefinedKeep) {
			metadata.Add([]string{"annotations", kube.SubstituteKey}, kube.Disabled)
		}
	}
	return only(metadata)
}

// fields returns the spec of the SourceTransform for that of a Kustomization.
func (m *Move) fields(spec *yamledit.Node) string {
	postBuild := spec.Get("postBuild")
	fields := nested("sourceRef", only(spec.Get("sourceRef"), "kind", "name", "namespace")) +
		nested("build", only(spec, append(kustomize.Fields(), "path")...)) +
		only(postBuild, "substitute", "substituteFrom")
	if postBuild.Get("substituteStrategy").Text() == "Always" {
		fields += "always: true\n"
	}
	// With a kubeConfig, the account and the Kustomizations below are in another cluster, which may have no sidecar.
	if m.Recursive && spec.Get("kubeConfig").IsNull() {
		fields += only(spec, "serviceAccountName") + "recursive: true\n"
	}
	// Nothing below would fill in a placeholder that is kept.
	if m.Shared.Get("undefined").Text() == string(transform.UndefinedEmpty) {
		fields += "undefined: empty\n"
	}
	fields += only(m.Shared, sharedFields...)
	var items []string
	for _, dependency := range dependenciesOf(spec) {
		items = append(items, "- "+yamledit.IndentLines(only(dependency, "name", "namespace"), "  ", ""))
	}
	if items != nil {
		fields += "dependsOn:\n" + strings.Join(items, "")
	}
	return fields
}

// dependenciesOf returns the entries of dependsOn without a readyExpr. For the others, Flux compares no revisions either.
func dependenciesOf(spec *yamledit.Node) (dependencies []*yamledit.Node) {
	for _, dependency := range spec.Get("dependsOn").Items() {
		if dependency.Get("readyExpr") == nil {
			dependencies = append(dependencies, dependency)
		}
	}
	return dependencies
}

// only returns the entries of a mapping that have these keys, or all of them. Quotes stay, since they type a placeholder.
func only(mapping *yamledit.Node, keys ...string) string {
	var omitted []*yamledit.Node
	kept := 0
	for key, value := range mapping.AllEntries() {
		if keys == nil || slices.Contains(keys, key.Value) && !value.IsNull() {
			kept++
		} else {
			omitted = append(omitted, value)
		}
	}
	if kept == 0 {
		return ""
	}
	return yamledit.Formatter{
		Omit:  func(value *yamledit.Node) bool { return slices.Contains(omitted, value) },
		Spell: func(n *yamledit.Node) (yamledit.Style, string, bool) { return n.Style, "", true },
	}.Format(mapping)
}

// unquoted returns a tree that came from JSON, without the quotes that YAML does not need.
func unquoted(n *yamledit.Node) *yamledit.Node {
	return yamledit.FirstRoot(yamledit.Formatter{}.Format(n))
}

func nested(key, entries string) string {
	if entries == "" {
		return key + ": {}\n"
	}
	return key + ":" + yamledit.IndentLines("\n"+strings.TrimSuffix(entries, "\n"), "  ", "") + "\n"
}
