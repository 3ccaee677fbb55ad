package layout

import (
	"cmp"
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// member is an object in a build, with what later patches and generators can select it by.
type member struct {
	kube.Type
	labels map[string]string
	// names has its present name last. kustomize also selects by the earlier ones.
	names  []string
	optOut kube.OptOut
	// parts are the pieces of files that have gone into it.
	parts []Part
}

// builder follows kustomize's builds as far as names and opt-outs go.
type builder struct {
	layout   *Layout
	limits   yamledit.Limits
	objects  map[string][]member
	building map[*kustomization]bool
	// included has the files that the present outermost build has taken in.
	included map[string]bool
	// copies counts the objects that builds have taken in again. Bases that are included twice at each level would give 2^n.
	copies int
}

// record builds an outermost kustomization, and notes the opt-outs of the objects that each part ends up in.
func (b *builder) record(k *kustomization) {
	b.included = map[string]bool{}
	for _, m := range b.apply(k, nil) {
		for _, part := range m.parts {
			use := b.layout.use(part)
			use.Always &= m.optOut
			use.Sometimes |= m.optOut
		}
	}
}

// apply returns what a kustomization makes of members. Only a component is given any.
func (b *builder) apply(k *kustomization, members []member) []member {
	if b.building[k] || b.layout.tooLarge != "" {
		return members
	}
	b.building[k] = true
	defer delete(b.building, k)
	for _, item := range slices.Concat(k.root.Get("resources").Items(), k.root.Get("bases").Items()) {
		members = append(members, b.resource(k, item.Text())...)
	}
	for _, entry := range k.root.Get("configMapGenerator").Items() {
		members = generate(k, entry, members)
	}
	for _, item := range k.root.Get("components").Items() {
		k.hasRemote = k.hasRemote || IsRemote(item.Text())
		if component := b.layout.kustomizationIn(resolve(k.file, item.Text())); component != nil {
			members = b.apply(component, members)
			k.hasRemote = k.hasRemote || component.hasRemote
		}
	}
	k.hasRemote = k.hasRemote || len(k.root.Get("helmCharts").Items()) > 0
	members = b.patch(k.patches, members)
	optOut, prefix, suffix := CommonOptOut(k.root), k.root.Get("namePrefix").Text(), k.root.Get("nameSuffix").Text()
	for i, m := range members {
		members[i].optOut |= optOut
		if prefix+suffix != "" {
			members[i].names = append(members[i].names, prefix+m.names[len(m.names)-1]+suffix)
		}
	}
	b.count(k, k.file, len(members))
	return members
}

// count notes that k's build has taken in the objects of a file, and marks the layout as too large once the copies pass the limit.
func (b *builder) count(k *kustomization, file string, objects int) {
	if b.included[file] {
		b.copies += 1 + objects
	}
	b.included[file] = true
	if b.copies > b.limits.Nodes {
		b.layout.tooLarge = cmp.Or(b.layout.tooLarge, k.file)
	}
}

func (b *builder) resource(k *kustomization, reference string) []member {
	name := resolve(k.file, reference)
	if base := b.layout.kustomizationIn(name); base != nil {
		members := b.apply(base, nil)
		k.hasRemote = k.hasRemote || base.hasRemote
		return members
	}
	k.hasRemote = k.hasRemote || IsRemote(reference) && !b.layout.Holds(k.file, reference)
	if _, isRead := b.objects[name]; !isRead {
		b.objects[name] = b.objectsIn(name)
	}
	b.count(k, name, len(b.objects[name]))
	if b.layout.tooLarge != "" {
		return nil
	}
	return b.objects[name]
}

// objectsIn returns the objects of a file. Their slices are full, so a build that appends to one gets its own copy.
func (b *builder) objectsIn(file string) (members []member) {
	for _, root := range yamledit.Roots(b.layout.files[file], b.limits) {
		for _, object := range kube.Objects(root) {
			metadata, labels := object.Get("metadata"), map[string]string{}
			for key, value := range metadata.Get("labels").Entries() {
				labels[key.Value] = value.Text()
			}
			members = append(members, member{
				Type: kube.TypeOf(object), labels: labels, names: []string{metadata.Get("name").Text()},
				optOut: kube.OptOutOf(metadata), parts: []Part{{File: file, Offset: object.Offset()}},
			})
		}
	}
	return members
}

// generate adds the ConfigMap of an entry of configMapGenerator, or merges it into an earlier one.
// A merge keeps the metadata of both, so an opt-out spreads in both directions.
func generate(k *kustomization, entry *yamledit.Node, members []member) []member {
	i, name := -1, entry.Get("name").Text()
	if behavior := entry.Get("behavior").Text(); behavior == "merge" || behavior == "replace" {
		i = slices.IndexFunc(members, func(m member) bool { return m.IsCore("ConfigMap") && slices.Contains(m.names, name) })
	}
	if i < 0 {
		i, members = len(members), append(members, member{Type: kube.Type{APIVersion: "v1", Kind: "ConfigMap"}, names: []string{name}})
	}
	m := &members[i]
	m.optOut |= kube.OptOutOf(entry.Get("options")) | kube.OptOutOf(k.root.Get("generatorOptions"))
	m.parts = append(m.parts, Part{File: k.file, Offset: entry.Offset()})
	for _, input := range GeneratorInputs(k.file, entry) {
		m.parts = append(m.parts, Part{File: input.Path, Offset: WholeFile})
	}
	return members
}
