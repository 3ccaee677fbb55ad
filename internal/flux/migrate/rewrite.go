// Package migrate moves a Flux Kustomization's build and postBuild into a
// SourceTransform, and finds what that would change in the cluster.
package migrate

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/transform"
)

// Rewrite returns what replaces a document that holds a Kustomization: a
// SourceTransform, and the Kustomization pointed at that.
func Rewrite(source yamledit.Source, undefined transform.Undefined) (string, error) {
	source.Offset = 0
	document, err := yamledit.Parse(source, yamledit.NoLimits())
	if err != nil {
		return "", err
	}
	root := document.Root
	sourceTransform := sourceTransformOf(root, undefined)

	// Flux substitutes after it decrypts, so encrypted objects still need its postBuild.
	spec := root.Get("spec")
	cluster.Repoint(spec, "ExternalArtifact", root.Get("metadata", "name").Text(), "./", !spec.Get("decryption").IsNull())
	if namespace := spec.Get("sourceRef", "namespace"); namespace != nil {
		namespace.Remove()
	}
	// Comments stay, unless a field that goes has an anchor that is used elsewhere.
	kustomization := only(root)
	if edits, err := document.Edits(); err == nil {
		kustomization = yamledit.Apply(source.Text, edits)
	}
	return yamledit.Join([]string{"---\n" + sourceTransform, kustomization}), nil
}

func sourceTransformOf(kustomization *yamledit.Node, undefined transform.Undefined) string {
	spec, postBuild := kustomization.Get("spec"), kustomization.Get("spec", "postBuild")
	fields := nested("sourceRef", only(spec.Get("sourceRef"), "kind", "name", "namespace")) +
		nested("build", only(spec, append(kustomize.Fields(), "path")...)) +
		only(postBuild, "substitute", "substituteFrom")
	if postBuild.Get("substituteStrategy").Text() == "Always" {
		fields += "always: true\n"
	}
	if undefined == transform.UndefinedEmpty {
		fields += "undefined: empty\n"
	}
	var items []string
	for _, dependency := range dependenciesOf(spec) {
		items = append(items, "- "+yamledit.IndentLines(only(dependency, "name", "namespace"), "  ", ""))
	}
	if items != nil {
		fields += "dependsOn:\n" + strings.Join(items, "")
	}
	// A parent must treat the two objects alike, so labels and annotations are on both.
	return "apiVersion: flux-transform.dev/v1alpha1\nkind: SourceTransform\n" +
		nested("metadata", only(kustomization.Get("metadata"), "name", "namespace", "labels", "annotations")) + nested("spec", fields)
}

// dependenciesOf leaves out those with an expression, for which Flux compares no revisions either.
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

func nested(key, entries string) string {
	if entries == "" {
		return key + ": {}\n"
	}
	return key + ":" + yamledit.IndentLines("\n"+strings.TrimSuffix(entries, "\n"), "  ", "") + "\n"
}
