package live

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
)

// Hold is an object, or another part of the input, that lacks a value.
type Hold struct {
	// Object may have placeholders in its name. It is zero for a file that holds no object.
	Object kube.Ref
	// IsLeftOut is set if the object is dropped and the rest of the output is complete. A patch or an item of a list cannot be left out.
	IsLeftOut bool
}

// Hold notes what the current pass could not finish, and what it needs.
func (s *Session) Hold(h Hold, needs []Source) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.held = append(s.held, h)
	if s.needs == nil {
		s.needs = map[kube.Ref][]Source{}
	}
	s.needs[h.Object] = append(s.needs[h.Object], needs...)
}

// Held returns what the last pass that ended could not finish.
func (s *Session) Held() []Hold {
	return slices.SortedFunc(slices.Values(s.earlier), func(a, b Hold) int { return a.Object.Compare(b.Object) })
}

func byName(refs []kube.Ref) map[string][]kube.Ref {
	named := map[string][]kube.Ref{}
	for _, ref := range refs {
		named[ref.Name] = append(named[ref.Name], ref)
	}
	return named
}

// Cycle is objects that each take a value from the next, and the last from the first.
type Cycle []kube.Ref

func (c Cycle) String() string {
	var names []string
	for _, ref := range slices.Concat(c[1:], c[:1]) {
		names = append(names, ref.String())
	}
	return fmt.Sprintf("%s takes a value from %s", c[0], strings.Join(names, ", which takes one from "))
}

// FindCycle returns a cycle among all that any pass has held, or nil.
func (s *Session) FindCycle() Cycle {
	objects := slices.SortedFunc(maps.Keys(s.needs), kube.Ref.Compare)
	done, named := map[kube.Ref]bool{}, byName(objects)
	var visit func(trail []kube.Ref, object kube.Ref) Cycle
	visit = func(trail []kube.Ref, object kube.Ref) Cycle {
		if i := slices.Index(trail, object); i >= 0 {
			return trail[i:]
		}
		if done[object] {
			return nil
		}
		done[object] = true
		for _, next := range s.neededBy(object, named) {
			if cycle := visit(append(trail, object), next); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	for _, object := range objects {
		if cycle := visit(nil, object); cycle != nil {
			return cycle
		}
	}
	return nil
}

// neededBy returns the held objects that an object takes values from. It sorts them, since documents note their needs in any order.
func (s *Session) neededBy(object kube.Ref, named map[string][]kube.Ref) []kube.Ref {
	var needed []kube.Ref
	for _, source := range s.needs[object] {
		for _, other := range named[source.SourceRef.Name] {
			if source.names(other) {
				needed = append(needed, other)
			}
		}
	}
	slices.SortFunc(needed, kube.Ref.Compare)
	return needed
}
