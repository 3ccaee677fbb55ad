package walk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/transform"
)

// maxRuns stops a task whose own output keeps changing its input.
const maxRuns = 32

// task is the work for one object, over all its runs.
type task struct {
	// object is nil for the starting folder. given is its parent's version of it, which it may have replaced itself.
	object, given *Object
	parent        *task
	// last is its last run, and unit the outcome of the last that did not wait.
	last *view
	unit *Unit
	runs int

	isReady, isWaiting, isGone bool
}

func (w *walk) enqueue(t *task) {
	if !t.isReady && !t.isGone {
		t.isReady, t.isWaiting, w.ready = true, false, append(w.ready, t)
	}
}

// stage says what else could run when a task was started.
type stage uint8

const (
	// early means that other tasks may yet bring what it lacks.
	early stage = iota
	// unblocked means that all others wait too, so that waiting would not help.
	unblocked
	// late means that all others are done. Releases are rendered then, when their values and all CRDs are known.
	late
)

// nextRound returns a view for each of the tasks that are ready, or else some of those that wait, or else the releases to render.
func (w *walk) nextRound() (views []*view) {
	ready := slices.DeleteFunc(w.ready, func(t *task) bool { return t.isGone })
	w.ready = nil
	var round []*task
	for _, t := range ready {
		if t.parent != nil && t.parent.isReady { // The parent may be about to change it.
			w.ready = append(w.ready, t)
		} else {
			round = append(round, t)
		}
	}
	stage := early
	if round == nil {
		round, stage = w.unblock(), unblocked
	}
	if len(round) == 0 {
		round, stage = w.unrendered(), late
	}
	for _, t := range round {
		t.isReady, t.isWaiting = false, false
		t.last = w.newView(t, stage)
		views = append(views, t.last)
	}
	return views
}

// unrendered returns the releases that have not been rendered as they are now.
func (w *walk) unrendered() []*task {
	w.apiVersions = &memo.Map[string, []string]{}
	return slices.DeleteFunc(slices.Clone(w.releases), func(t *task) bool {
		return w.Charts == nil || t.isGone || t.runs > maxRuns || t.last.isFinished && t.last.text == t.parent.unit.document(t.object.Ref())
	})
}

// unblock picks, when all tasks wait, those to run without their missing inputs. It
// prefers those that may bring what others lack, so that the others need not run twice.
func (w *walk) unblock() []*task {
	seen := map[*task]bool{}
	w.waiting = slices.DeleteFunc(w.waiting, func(t *task) bool {
		isStale := !t.isWaiting || t.isGone || seen[t]
		seen[t] = true
		return isStale
	})
	promisers, lacked := map[key]*task{}, map[key]bool{}
	for _, t := range w.waiting {
		for _, k := range t.last.promises {
			promisers[k] = t
		}
		for _, k := range t.last.lacks {
			lacked[k] = true
		}
	}
	var givers, others []*task
	for _, t := range w.waiting {
		switch {
		case slices.ContainsFunc(t.last.lacks, func(k key) bool { return promisers[k] != nil && promisers[k] != t }):
		case slices.ContainsFunc(t.last.promises, func(k key) bool { return lacked[k] || k.maker() != nil }):
			givers = append(givers, t)
		default:
			others = append(others, t)
		}
	}
	switch {
	case givers != nil:
		return givers
	case others != nil:
		return others
	default: // They wait for each other.
		return w.waiting[:min(1, len(w.waiting))]
	}
}

func (w *walk) noteReads(v *view) {
	for _, k := range v.reads {
		w.readers[k] = append(w.readers[k], v)
	}
}

// wake queues the tasks whose last run has asked for an object.
func (w *walk) wake(k key) {
	for _, v := range w.readers[k] {
		if v.task.last == v {
			w.enqueue(v.task)
		}
	}
	delete(w.readers, k)
}

// commit makes the outcome of a run known to the other tasks.
func (w *walk) commit(v *view) {
	t := v.task
	switch {
	case t.isGone:
	case v.hasWaited:
		t.isWaiting, w.waiting = !t.isReady, append(w.waiting, t)
	case t.runs >= maxRuns:
		t.runs++
		t.unit.Faults.Error(w.placeOf(t), rules.FluxKustomization,
			"the variables do not settle: a ConfigMap, a Secret or a postBuild is made from its own values", "break the cycle of substituteFrom")
	default:
		t.runs++
		w.replace(t, v.Unit)
	}
}

func (w *walk) placeOf(t *task) transform.Place {
	if t.object == nil {
		return fault.In(w.Dir)
	}
	return t.object.Place()
}

// These limits stop objects that make renamed copies of themselves.
const (
	maxTasks   = 10_000
	maxRepeats = 32
)

// admits reports whether the walk takes an object that a task gives. It adds a fault for one that would keep the walk from ending.
func (w *walk) admits(t *task, o *Object) bool {
	if o.key.maker() == nil {
		return true
	}
	isRelease, isFromChart := kindOf(o.Ref()) == releaseKind, t.unit.chartAbove() != nil
	switch {
	case !isRelease && !w.Recursive, isFromChart && w.appliesStart(o):
		return false
	case w.root.object == nil && w.Relink == nil && !t.unit.IsKustomization() && w.appliesStart(o):
		w.self = o
		return false
	}
	var chain []string
	repeats, shape := 0, shapeOf(o)
	w.shapes[shape]++
	mayRepeat := w.tasks[o.key] != nil || w.shapes[shape] > maxRepeats
	for ancestor := t; mayRepeat && ancestor != nil && ancestor.object != nil; ancestor = ancestor.parent {
		isSame := ancestor.object.key == o.key
		if isSame && isFromChart { // What Git says of it counts.
			return false
		}
		if isSame && (ancestor == t || !t.unit.IsKustomization()) { // It manages itself, as the one from bootstrap or a FluxInstance does.
			w.takeOwn(ancestor, t, o)
			return false
		}
		if isSame || shapeOf(ancestor.object) == shape {
			repeats++
		}
		if isSame || repeats == maxRepeats {
			for link := t; link != nil && link.object != nil; link = link.parent {
				chain = slices.Insert(chain, 0, link.object.key.path())
			}
			t.unit.Faults.Error(o.Place(), rules.FluxKustomization,
				"the "+o.key.Kind+"s apply each other in a cycle: "+strings.Join(append(chain, o.key.path()), " → "),
				"give one of them a path that does not hold the other")
			return false
		}
	}
	if isRelease {
		return w.hasRoom(t, o, len(w.releases), "HelmReleases")
	}
	return w.hasRoom(t, o, len(w.tasks)-len(w.releases), "Kustomizations")
}

// hasRoom reports whether another task fits under maxTasks. count is the number of tasks of its sort.
func (w *walk) hasRoom(t *task, o *Object, count int, sort string) bool {
	if w.tasks[o.key] != nil || count < maxTasks && len(t.unit.gives) <= 2*maxTasks {
		return true
	}
	if !t.unit.Faults.Failed() {
		t.unit.Faults.Error(o.Place(), rules.Limit, fmt.Sprintf("there are more than %d %s", maxTasks, sort), "start from a deeper folder")
	}
	return false
}

// takeOwn runs a task again with the version of its object that it has applied itself, as Flux would.
func (w *walk) takeOwn(self, giver *task, o *Object) {
	isUnknown := o.isPending && !self.object.isPending && strings.Contains(string(o.Spec().JSON()), "$")
	if !giver.unit.failsToTransform() && (isUnknown || !o.hasSpecOf(self.object)) {
		self.object = o
		w.enqueue(self)
	}
}

// shape is alike for an object and a renamed copy of it.
type shape struct{ kind, source, path string }

func shapeOf(o *Object) shape {
	return shape{o.key.Kind, o.Spec("sourceRef", "name").Text(), o.Spec("path").Text()}
}
