package layout

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Reference is a path in a kustomization that kustomize will load.
type Reference struct {
	Node *yamledit.Node
	Path string
	// Role is Other for kustomize's own configuration.
	Role Role
	// IsPlugin is set for the configuration of a generator, transformer or
	// validator. It may be YAML in place of a path, and may name files in turn.
	IsPlugin bool
}

// References returns every path field of a kustomization.
func References(root *yamledit.Node) []Reference {
	var references []Reference
	add := func(role Role, isPlugin bool, nodes ...*yamledit.Node) {
		for _, n := range nodes {
			if n.Text() != "" {
				references = append(references, Reference{Node: n, Path: n.Value, Role: role, IsPlugin: isPlugin})
			}
		}
	}
	items := func(fields ...string) (all []*yamledit.Node) {
		for _, field := range fields {
			all = append(all, root.Get(field).Items()...)
		}
		return all
	}

	add(Resource, false, items("resources", "bases", "components")...)
	add(Other, false, append(items("crds", "configurations"), root.Get("openapi", "path"))...)
	add(Other, true, items("generators", "transformers", "validators")...)
	for _, replacement := range items("replacements") {
		add(Other, false, replacement.Get("path"))
	}
	for _, patch := range Patches(root) {
		add(Patch, false, patch.Path)
	}
	for _, generator := range items("configMapGenerator") {
		references = append(references, generatorReferences(generator)...)
	}
	for _, generator := range items("secretGenerator") {
		for _, reference := range generatorReferences(generator) {
			reference.Role = SecretInput
			references = append(references, reference)
		}
	}
	return references
}

// IsGeneratorInput reports whether kustomize reads a file of this role as bytes, not as YAML.
func (r Role) IsGeneratorInput() bool { return r == SecretInput || r == TextInput || r == EnvInput }

func generatorReferences(generator *yamledit.Node) []Reference {
	var references []Reference
	for _, item := range generator.Get("files").Items() {
		path := item.Text()
		if _, afterKey, ok := strings.Cut(path, "="); ok {
			path = afterKey
		}
		references = append(references, Reference{Node: item, Path: path, Role: TextInput})
	}
	for _, item := range slices.Concat([]*yamledit.Node{generator.Get("env")}, generator.Get("envs").Items()) {
		if item.Text() != "" {
			references = append(references, Reference{Node: item, Path: item.Value, Role: EnvInput})
		}
	}
	return references
}

// GeneratorInputs returns the files that a generator in a kustomization file reads.
func GeneratorInputs(file string, generator *yamledit.Node) []string {
	var names []string
	for _, reference := range generatorReferences(generator) {
		names = append(names, resolve(file, reference.Path))
	}
	return names
}
