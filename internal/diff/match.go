package diff

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
)

// pair is one object in the base and in the head. It may lack either.
type pair struct{ before, after *object }

// match pairs objects, best matches first: with the same owner before another,
// and by the same name before a name that differs in a generator's hash.
func match(base, head []*object) []pair {
	type identity struct{ object, owner key }
	base, head = slices.Clone(base), slices.Clone(head)
	var pairs []pair
	for _, identify := range []func(o *object) identity{
		func(o *object) identity { return identity{o.key, o.owner.id()} },
		func(o *object) identity { return identity{object: o.key} },
		func(o *object) identity { return identity{withoutHash(o.key), o.owner.id()} },
	} {
		waiting, paired := map[identity][]*object{}, map[*object]bool{}
		for _, before := range base {
			waiting[identify(before)] = append(waiting[identify(before)], before)
		}
		for _, after := range head {
			id := identify(after)
			if candidates := waiting[id]; len(candidates) > 0 {
				pairs, waiting[id] = append(pairs, pair{candidates[0], after}), candidates[1:]
				paired[candidates[0]], paired[after] = true, true
			}
		}
		isPaired := func(o *object) bool { return paired[o] }
		base, head = slices.DeleteFunc(base, isPaired), slices.DeleteFunc(head, isPaired)
	}
	for _, before := range base {
		pairs = append(pairs, pair{before: before})
	}
	for _, after := range head {
		pairs = append(pairs, pair{after: after})
	}
	return pairs
}

// withoutHash keeps the hyphen, so that a generated object never matches a plain one, whose loss would go unsaid.
func withoutHash(k key) key {
	name := kube.WithoutHash(k.ref.Name)
	if name != k.ref.Name && k.ref.Group == "" && (k.ref.Kind == "ConfigMap" || k.ref.Kind == "Secret") {
		k.ref.Name = name + "-"
	}
	return k
}
