package walk

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
)

// These stop objects that make renamed copies of themselves.
const (
	maxTasks   = 10_000
	maxRepeats = 32
)

// admits reports whether an object that a task gives is news to the walk, and adds a fault for one that would never let it end.
func (w *walk) admits(t *task, o *Object) bool {
	if makers[kindOf(o.Ref())] == nil {
		return true
	}
	if isRelease := kindOf(o.Ref()) == releaseKind; isRelease || !w.Recursive { // A release makes nothing that could come back.
		return isRelease && w.hasRoom(t, o, w.releases, "HelmReleases")
	}
	if w.root.object == nil && w.Relink == nil && !t.unit.IsKustomization() && w.appliesStart(o) {
		w.self = o
		return false
	}
	var chain []string
	repeats, shape := 0, shapeOf(o)
	w.shapes[shape]++
	mayRepeat := w.tasks[o.key] != nil || w.shapes[shape] > maxRepeats
	for ancestor := t; mayRepeat && ancestor != nil && ancestor.object != nil; ancestor = ancestor.parent {
		isSame := ancestor.object.key == o.key
		if isSame && (ancestor == t || !t.unit.IsKustomization()) { // It manages itself, as the one from bootstrap or a FluxInstance does.
			w.takeOwn(ancestor, t, o)
			return false
		}
		if isSame || shapeOf(ancestor.object) == shape {
			repeats++
		}
		if isSame || repeats == maxRepeats {
			for link := t; link != nil && link.object != nil; link = link.parent {
				chain = slices.Insert(chain, 0, link.object.key.Namespace+"/"+link.object.key.Name)
			}
			t.unit.Faults.Error(o.Place(), rules.FluxKustomization,
				"the Kustomizations apply each other in a cycle: "+strings.Join(append(chain, o.key.Namespace+"/"+o.key.Name), " → "),
				"give one of them a path that does not hold the other")
			return false
		}
	}
	return w.hasRoom(t, o, len(w.tasks)-w.releases, "Kustomizations")
}

// hasRoom takes the number of tasks of o's sort before this unit's.
func (w *walk) hasRoom(t *task, o *Object, count int, sort string) bool {
	if w.tasks[o.key] != nil || count < maxTasks && len(t.unit.gives) <= 2*maxTasks {
		return true
	}
	if !t.unit.Faults.Failed() {
		t.unit.Faults.Error(o.Place(), rules.Limit, fmt.Sprintf("there are more than %d %s", maxTasks, sort), "start from a deeper folder")
	}
	return false
}

// takeOwn has a task run again as the object that it has applied itself, as Flux would.
func (w *walk) takeOwn(self, giver *task, o *Object) {
	hasFailed := giver.unit.Result != nil && giver.unit.Result.Err() != nil
	isUnknown := o.isPending && !self.object.isPending && strings.Contains(string(o.Spec().JSON()), "$")
	if !hasFailed && (isUnknown || !bytes.Equal(o.Spec().JSON(), self.object.Spec().JSON())) {
		self.object = o
		w.enqueue(self)
	}
}

// shape is alike for an object and a renamed copy of it.
type shape struct{ kind, source, path string }

func shapeOf(o *Object) shape {
	return shape{o.key.Kind, o.Spec("sourceRef", "name").Text(), o.Spec("path").Text()}
}
