package layout

import (
	"hash/maphash"
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// nodesPerCopy is about the size of a small object. It weighs copies against the limit on nodes.
const nodesPerCopy = 10

// builder follows builds as far as names and opt-outs go. It builds a base
// once, and a component once for each list of members that it is given.
type builder struct {
	layout   *Layout
	limits   yamledit.Limits
	names    *namer
	objects  map[string][]member
	building map[*kustomization]bool
	built    map[buildKey][]member
	seed     maphash.Seed
	// copies counts the objects that are in a build in more than one state, and the builds of components.
	copies int
}

type buildKey struct {
	*kustomization
	// given is a hash of the states of the members, with a seed that the input cannot know.
	given uint64
}

// apply returns what a kustomization makes of members. Only a component is given any.
func (b *builder) apply(k *kustomization, given []member) []member {
	if b.building[k] || b.layout.tooLarge != "" {
		return given
	}
	var hash maphash.Hash
	hash.SetSeed(b.seed)
	// The result must serve any caller, so the inputs carry their index in place of their trace.
	inputs := make([]member, len(given))
	for i, m := range given {
		inputs[i] = member{state: m.state, isMany: m.isMany, inputs: []int{i}}
		maphash.WriteComparable(&hash, m.state)
		maphash.WriteComparable(&hash, m.isMany)
	}
	key := buildKey{k, hash.Sum64()}
	if _, isBuilt := b.built[key]; !isBuilt {
		b.copies += min(len(given), 1)
		b.building[k] = true
		b.built[key] = b.build(k, inputs)
		delete(b.building, k)
	}

	members := slices.Clone(b.built[key])
	for i, m := range members {
		if m.inputs == nil {
			continue
		}
		joined := &trace{earlier: []*trace{m.trace}}
		members[i].trace, members[i].inputs = joined, nil
		for _, input := range m.inputs {
			joined.earlier = append(joined.earlier, given[input].trace)
			members[i].inputs = append(members[i].inputs, given[input].inputs...)
		}
	}
	return members
}

func (b *builder) build(k *kustomization, members []member) []member {
	for _, item := range slices.Concat(k.root.Get("resources").Items(), k.root.Get("bases").Items()) {
		members = append(members, b.resource(k, item.Text())...)
	}
	for _, g := range k.generators {
		members = b.generate(g, members)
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
			members[i].name = b.names.renamed(m.name, prefix, suffix)
		}
	}
	members, copies := merged(members)
	b.copies += copies
	if b.copies > b.limits.Nodes/nodesPerCopy && b.layout.tooLarge == "" {
		b.layout.tooLarge = k.file
	}
	return members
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
	return b.objects[name]
}

func (b *builder) objectsIn(file string) (members []member) {
	for root, err := range yamledit.ParseAll(b.layout.files[file], b.limits) {
		if err != nil {
			continue
		}
		for _, object := range kube.Objects(root) {
			metadata, o := object.Get("metadata"), &origin{Type: kube.TypeOf(object), labels: map[string]string{}}
			for key, value := range metadata.Get("labels").Entries() {
				o.labels[key.Value] = value.Text()
			}
			members = append(members, member{
				state: state{o, b.names.named(metadata.Get("name").Text()), kube.OptOutOf(metadata)},
				trace: &trace{parts: []Part{{File: file, Offset: object.Offset()}}},
			})
		}
	}
	return members
}
