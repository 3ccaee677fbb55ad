package registry

import (
	"cmp"
	"slices"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// task is a pair that has been read, and compared with the others.
type task struct {
	Pair
	source, destination Reference
	// yieldsTag means that another task names the destination's tag too, and goes first.
	yieldsTag bool
	err       error
}

func plan(pairs []Pair) []*task {
	tasks := make([]*task, len(pairs))
	claims := map[Reference][]*task{}
	for i, pair := range pairs {
		t := readPair(pair)
		tasks[i] = t
		if t.err == nil {
			claim := Reference{Name: t.destination.Name, Tag: cmp.Or(t.destination.Tag, t.destination.Digest)}
			claims[claim] = append(claims[claim], t)
		}
	}
	for _, rivals := range claims {
		settle(rivals)
	}
	return tasks
}

func readPair(pair Pair) *task {
	source, sourceErr := ParseReference(pair.Source)
	destination, destinationErr := ParseReference(pair.Destination)
	if source.Tag == "" && source.Digest == "" {
		source.Tag = source.version()
	}
	if destination.Tag == "" && destination.Digest == "" {
		destination.Tag, destination.Digest = source.Tag, source.Digest
	}
	t := &task{Pair: pair, source: source, destination: destination, err: cmp.Or(sourceErr, destinationErr)}
	if t.err != nil {
		t.Pair = Pair{network.Redact(pair.Source), network.Redact(pair.Destination)}
	}
	return t
}

// settle decides among tasks that want one tag. A cluster may well run app:1, app:1@a and app:1@b. Then the
// reference that depends on the tag goes first, or else the same one on every run.
func settle(rivals []*task) {
	slices.SortStableFunc(rivals, func(a, b *task) int { return cmp.Compare(a.destination.Digest, b.destination.Digest) })
	owner := rivals[0]
	clash := slices.IndexFunc(rivals, func(t *task) bool {
		return t.source.Name != owner.source.Name || t.destination.Digest == "" && t.source.version() != owner.source.version()
	})
	for _, t := range rivals {
		t.yieldsTag = t.destination != owner.destination
		if clash >= 0 {
			t.err = network.About(t.destination.String(),
				network.Errorf(network.TwoSources, "both %s and %s would be copied there", owner.source, rivals[clash].source))
		}
	}
}
