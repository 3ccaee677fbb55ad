package layout

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
