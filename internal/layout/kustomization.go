package layout

import (
	"iter"
	"maps"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

type kustomization struct {
	file      string
	root      *yamledit.Node
	hasRemote bool
}

// readKustomization returns nil for a file of that name which holds some other object.
func readKustomization(name, text string, limits yamledit.Limits) *kustomization {
	k := &kustomization{file: name}
	for _, source := range yamledit.Split(text) {
		if document, err := yamledit.Parse(source, limits); err == nil && document.Root != nil {
			k.root = document.Root
			break
		}
	}
	if t := kube.TypeOf(k.root); t.APIVersion != "" && !t.IsKustomizeFile() {
		return nil
	}
	return k
}

func resolve(file, reference string) string { return path.Join(path.Dir(file), reference) }

// references yields each path that k names, with the role that it gives it.
func (k *kustomization) references() iter.Seq2[string, Role] {
	roles := map[string]Role{}
	add := func(name string, role Role) { roles[name] = max(roles[name], role) }
	for _, field := range []string{"resources", "bases", "components"} {
		for _, item := range k.root.Get(field).Items() {
			add(resolve(k.file, item.Text()), Resource)
		}
	}
	for _, patch := range Patches(k.root) {
		if patch.Inline == nil {
			add(resolve(k.file, patch.Path), Patch)
		}
	}
	for _, generator := range k.root.Get("configMapGenerator").Items() {
		for name, role := range GeneratorInputs(k.file, generator) {
			add(name, role)
		}
	}
	for _, generator := range k.root.Get("secretGenerator").Items() {
		for name := range GeneratorInputs(k.file, generator) {
			add(name, SecretInput)
		}
	}
	return maps.All(roles)
}

// GeneratorInputs returns the files that a generator in a kustomization file reads.
func GeneratorInputs(file string, generator *yamledit.Node) map[string]Role {
	inputs := map[string]Role{}
	for _, item := range generator.Get("files").Items() {
		reference := item.Text()
		if _, afterKey, ok := strings.Cut(reference, "="); ok {
			reference = afterKey
		}
		inputs[resolve(file, reference)] = TextInput
	}
	for _, item := range append([]*yamledit.Node{generator.Get("env")}, generator.Get("envs").Items()...) {
		if item.Text() != "" {
			inputs[resolve(file, item.Text())] = EnvInput
		}
	}
	return inputs
}

// PatchEntry is one patch of a kustomization: either Inline or Path is set.
type PatchEntry struct {
	Inline *yamledit.Node
	Path   string
	// Target is nil if the patch names its own object.
	Target *yamledit.Node
}

// Patches returns the patches of a kustomization, in all three spellings.
func Patches(root *yamledit.Node) []PatchEntry {
	var patches []PatchEntry
	for _, item := range root.Get("patchesStrategicMerge").Items() {
		if strings.ContainsAny(item.Text(), "\n{") {
			patches = append(patches, PatchEntry{Inline: item})
		} else {
			patches = append(patches, PatchEntry{Path: item.Text()})
		}
	}
	for _, field := range []string{"patches", "patchesJson6902"} {
		for _, item := range root.Get(field).Items() {
			patch := PatchEntry{Path: item.Get("path").Text(), Target: item.Get("target")}
			if item.Get("patch").Text() != "" {
				patch.Inline = item.Get("patch")
			}
			patches = append(patches, patch)
		}
	}
	return patches
}

// CommonOptOut returns the opt-outs that a kustomization puts on everything that it builds.
func CommonOptOut(root *yamledit.Node) kube.OptOut {
	optOut := kube.OptOutOfMap(root.Get("commonAnnotations")) | kube.OptOutOfMap(root.Get("commonLabels"))
	for _, labels := range root.Get("labels").Items() {
		optOut |= kube.OptOutOfMap(labels.Get("pairs"))
	}
	return optOut
}
