package layout

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// maxVisits stops a tree in which each base includes the next one twice.
const maxVisits = 1_000_000

// member stands for one object of a build.
type member struct {
	kube.Type
	// names holds each name that the object has had; a patch may select by any.
	names  []string
	labels map[string]string
	optOut kube.OptOut
	parts  []Part
}

// builder follows builds as far as names and opt-outs go.
type builder struct {
	layout   *Layout
	limits   yamledit.Limits
	objects  map[string][]member
	building map[*kustomization]bool
	visits   int
}

// build adds k's objects to members, which a component receives from its parent.
func (b *builder) build(k *kustomization, members []*member) []*member {
	if b.visits++; b.building[k] || b.visits > maxVisits {
		return members
	}
	b.building[k] = true
	defer delete(b.building, k)

	for _, item := range slices.Concat(k.root.Get("resources").Items(), k.root.Get("bases").Items()) {
		members = append(members, b.resource(k, item.Text())...)
	}
	for _, generator := range k.root.Get("configMapGenerator").Items() {
		members = generate(k, generator, members)
	}
	for _, item := range k.root.Get("components").Items() {
		k.hasRemote = k.hasRemote || IsRemote(item.Text())
		if component := b.layout.kustomizationIn(resolve(k.file, item.Text())); component != nil {
			members = b.build(component, members)
			k.hasRemote = k.hasRemote || component.hasRemote
		}
	}
	if patches := Patches(k.root); patches != nil {
		byName := indexByName(members)
		for _, patch := range patches {
			members = b.patch(k, patch, members, byName)
		}
	}

	optOut, prefix, suffix := CommonOptOut(k.root), k.root.Get("namePrefix").Text(), k.root.Get("nameSuffix").Text()
	for _, m := range members {
		m.optOut |= optOut
		if prefix+suffix != "" {
			m.names = append(slices.Clip(m.names), prefix+m.names[len(m.names)-1]+suffix)
		}
	}
	k.hasRemote = k.hasRemote || len(k.root.Get("helmCharts").Items()) > 0
	return members
}

func (b *builder) resource(k *kustomization, reference string) []*member {
	name := resolve(k.file, reference)
	if base := b.layout.kustomizationIn(name); base != nil {
		members := b.build(base, nil)
		k.hasRemote = k.hasRemote || base.hasRemote
		return members
	}
	k.hasRemote = k.hasRemote || IsRemote(reference) && !b.layout.Holds(k.file, reference)
	var members []*member
	for _, m := range b.objectsIn(name) {
		b.visits++
		members = append(members, &m)
	}
	return members
}

func (b *builder) objectsIn(name string) []member {
	members, ok := b.objects[name]
	if ok {
		return members
	}
	for root, err := range yamledit.ParseAll(b.layout.files[name], b.limits) {
		if err != nil {
			continue
		}
		for _, object := range kube.Objects(root) {
			m := member{
				Type: kube.TypeOf(object), names: []string{object.Get("metadata", "name").Text()}, labels: map[string]string{},
				optOut: kube.OptOutOf(object.Get("metadata")), parts: []Part{{File: name, Offset: object.Offset()}},
			}
			for key, value := range object.Get("metadata", "labels").Entries() {
				m.labels[key.Value] = value.Text()
			}
			members = append(members, m)
		}
	}
	b.objects[name] = members
	return members
}

// generate adds a ConfigMap, or merges into one. Either way the metadata of
// both is kept, so an opt-out spreads in both directions.
func generate(k *kustomization, generator *yamledit.Node, members []*member) []*member {
	name, i := generator.Get("name").Text(), -1
	if behavior := generator.Get("behavior").Text(); behavior == "merge" || behavior == "replace" {
		i = slices.IndexFunc(members, func(m *member) bool { return m.IsCore("ConfigMap") && slices.Contains(m.names, name) })
	}
	if i < 0 {
		i, members = len(members), append(members, &member{Type: kube.Type{APIVersion: "v1", Kind: "ConfigMap"}, names: []string{name}})
	}
	m := members[i]
	m.optOut |= kube.OptOutOf(generator.Get("options")) | kube.OptOutOf(k.root.Get("generatorOptions"))
	m.parts = append(slices.Clip(m.parts), Part{File: k.file, Offset: generator.Offset()})
	for _, input := range GeneratorInputs(k.file, generator) {
		m.parts = append(m.parts, Part{File: input, Offset: WholeFile})
	}
	return members
}

// record notes, for each part, the opt-outs of the finished objects that it is in.
func (b *builder) record(members []*member) {
	for _, m := range members {
		for _, part := range m.parts {
			use := b.use(part)
			use.Always &= m.optOut
			use.Sometimes |= m.optOut
		}
	}
}

func (b *builder) use(part Part) *Use {
	if b.layout.uses[part] == nil {
		b.layout.uses[part] = &Use{Always: kube.NoSubstitution | kube.NoMirroring}
	}
	return b.layout.uses[part]
}
