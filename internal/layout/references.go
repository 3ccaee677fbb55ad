package layout

import (
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Reference is a path in a kustomization that kustomize will load.
type Reference struct {
	Node *yamledit.Node
	Path string
	// Key is the key of the entry that a generator makes of a whole file.
	Key string
	// Role is Other for kustomize's own configuration.
	Role Role
	// IsPlugin is set for the configuration of a generator, transformer or
	// validator. It may be YAML in place of a path, and may name files in turn.
	IsPlugin bool
}

// IsInline reports whether the reference is a plugin's configuration itself, and no path.
func (r Reference) IsInline() bool { return r.IsPlugin && strings.ContainsAny(r.Path, "\n{") }

// IsDecryptedFirst reports whether Flux decrypts the file before the build, as it does with a patch and with a generator's env file.
func (r Reference) IsDecryptedFirst() bool {
	return r.Role == Patch || r.Role.IsGeneratorInput() && r.Key == ""
}

// Field returns a field of a kustomization as kustomize finds it: whatever its case.
// If it is spelled in several ways, the one that sorts last wins.
func Field(mapping *yamledit.Node, name string) *yamledit.Node {
	var found, foundKey *yamledit.Node
	for key, value := range mapping.AllEntries() {
		isLater := found == nil || key.Value > foundKey.Value || key.Value == foundKey.Value && key.Parent() == foundKey.Parent()
		if strings.EqualFold(key.Value, name) && isLater {
			found, foundKey = value, key
		}
	}
	return found
}

func itemsOf(mapping *yamledit.Node, names ...string) []*yamledit.Node {
	var items []*yamledit.Node
	for _, name := range names {
		items = append(items, Field(mapping, name).Items()...)
	}
	return items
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

	add(Resource, false, itemsOf(root, "resources", "bases", "components")...)
	add(Other, false, append(itemsOf(root, "crds", "configurations"), Field(Field(root, "openapi"), "path"))...)
	add(Other, true, itemsOf(root, "generators", "transformers", "validators")...)
	for _, replacement := range itemsOf(root, "replacements") {
		add(Other, false, Field(replacement, "path"))
	}
	for _, patch := range Patches(root) {
		add(Patch, false, patch.Path)
	}
	for _, generator := range itemsOf(root, "configMapGenerator") {
		references = append(references, generatorReferences(generator)...)
	}
	for _, generator := range itemsOf(root, "secretGenerator") {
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
	for _, item := range itemsOf(generator, "files") {
		key, name, hasKey := strings.Cut(item.Text(), "=")
		if !hasKey {
			key, name = path.Base(key), key
		}
		references = append(references, Reference{Node: item, Path: name, Key: key, Role: TextInput})
	}
	for _, item := range append(itemsOf(generator, "envs"), Field(generator, "env")) {
		if item.Text() != "" {
			references = append(references, Reference{Node: item, Path: item.Value, Role: EnvInput})
		}
	}
	return references
}

// GeneratorInputs returns the files that a generator in a kustomization file reads, with their paths in the tree.
func GeneratorInputs(file string, generator *yamledit.Node) []Reference {
	inputs := generatorReferences(generator)
	for i, input := range inputs {
		inputs[i].Path = resolve(file, input.Path)
	}
	return inputs
}
