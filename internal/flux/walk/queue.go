package walk

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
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

func (t *task) maker() maker {
	if t.object == nil {
		return kustomizationMaker{}
	}
	return makers[kindOf(t.object.Ref())]
}

func (w *walk) enqueue(t *task) {
	if !t.isReady && !t.isGone {
		t.isReady, t.isWaiting, w.ready = true, false, append(w.ready, t)
	}
}

// nextRound takes the tasks that are ready, or else some that have waited in vain.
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
	insists := round == nil
	if insists {
		round = w.mustInsist()
	}
	for _, t := range round {
		t.isReady, t.isWaiting = false, false
		t.last = w.newView(t, insists)
		views = append(views, t.last)
	}
	return views
}

// mustInsist chooses the tasks that must do without what they lack. It
// prefers those that may bring what others lack, so that those need not run twice.
func (w *walk) mustInsist() []*task {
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
		case slices.ContainsFunc(t.last.promises, func(k key) bool { return lacked[k] || makers[kindOf(k.Ref)] != nil }):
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
