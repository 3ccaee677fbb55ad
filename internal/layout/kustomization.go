package layout

import (
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

type kustomization struct {
	file      string
	root      *yamledit.Node
	hasRemote bool

	generators []generator
	patches    []patch
}

// readKustomization returns nil for a file of that name which holds some other object.
func readKustomization(name, text string, limits yamledit.Limits) *kustomization {
	k := &kustomization{file: name}
	if roots := yamledit.Roots(text, limits); len(roots) > 0 {
		k.root = roots[0]
	}
	if t := kube.TypeOf(k.root); t.APIVersion != "" && !t.IsKustomizeFile() {
		return nil
	}
	return k
}

func resolve(file, reference string) string { return path.Join(path.Dir(file), reference) }

// PatchEntry is one patch of a kustomization: either Inline or Path is set.
type PatchEntry struct {
	Inline *yamledit.Node
	Path   *yamledit.Node
	// Target is nil if the patch names its own object.
	Target *yamledit.Node
}

// Patches returns the patches of a kustomization, in all three spellings.
func Patches(root *yamledit.Node) []PatchEntry {
	var patches []PatchEntry
	for _, item := range itemsOf(root, "patchesStrategicMerge") {
		if strings.ContainsAny(item.Text(), "\n{") {
			patches = append(patches, PatchEntry{Inline: item})
		} else {
			patches = append(patches, PatchEntry{Path: item})
		}
	}
	for _, item := range itemsOf(root, "patches", "patchesJson6902") {
		patch := PatchEntry{Path: Field(item, "path"), Target: Field(item, "target")}
		if text := Field(item, "patch"); text.Text() != "" {
			patch.Inline = text
		}
		patches = append(patches, patch)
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

// generator is an entry of configMapGenerator.
type generator struct {
	origin *origin
	name   string
	// mergesInto is the key of the name that it merges into or replaces, if it does.
	mergesInto string
	optOut     kube.OptOut
	parts      []Part
}

func (b *builder) readGenerator(k *kustomization, entry *yamledit.Node) generator {
	g := generator{
		origin: &origin{Type: kube.Type{APIVersion: "v1", Kind: "ConfigMap"}}, name: entry.Get("name").Text(),
		optOut: kube.OptOutOf(entry.Get("options")) | kube.OptOutOf(k.root.Get("generatorOptions")),
		parts:  []Part{{File: k.file, Offset: entry.Offset()}},
	}
	if behavior := entry.Get("behavior").Text(); behavior == "merge" || behavior == "replace" {
		g.mergesInto = b.names.addLiteral(g.name)
	}
	for _, input := range GeneratorInputs(k.file, entry) {
		g.parts = append(g.parts, Part{File: input, Offset: WholeFile})
	}
	return g
}

// generate adds a ConfigMap, or merges into one. A merge keeps the metadata of
// both, so an opt-out spreads in both directions.
func (b *builder) generate(g generator, members []member) []member {
	i := -1
	if g.mergesInto != "" {
		i = slices.IndexFunc(members, func(m member) bool { return m.IsCore("ConfigMap") && slices.Contains(m.name.matches, g.mergesInto) })
	}
	switch {
	case i < 0:
		i, members = len(members), append(members, member{state: state{origin: g.origin, name: b.names.named(g.name)}})
	case members[i].isMany: // It merges into one of them, and the others stay as they are.
		members = append(members, members[i])
		members[i].isMany = false
	}
	members[i].optOut |= g.optOut
	members[i].add(g.parts...)
	return members
}
