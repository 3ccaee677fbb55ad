package walk

import "slices"

// find returns the object of a name, or nil. Of several, the one that was applied last counts.
func (w *walk) find(k key) *Object {
	all := w.objects[k]
	switch {
	case len(all) == 0:
		return nil
	case makers[kindOf(k.Ref)] != nil: // If they differ, that is an error.
		return all[0]
	default:
		return all[len(all)-1]
	}
}

// replace puts the objects of a task's new unit, which may be nil, in place of those of its last.
func (w *walk) replace(t *task, unit *Unit) {
	var old, given []*Object
	if t.unit != nil {
		old = t.unit.gives
	}
	t.unit = unit
	if unit != nil {
		unit.gives = slices.DeleteFunc(unit.gives, func(o *Object) bool { return !w.admits(t, o) })
		given = unit.gives
	}
	before, after := map[key]*Object{}, map[key]*Object{}
	for _, o := range slices.Concat(old, given) {
		before[o.key] = w.find(o.key)
	}
	for _, o := range given {
		after[o.key] = o
	}
	for _, o := range slices.Concat(given, old) {
		was, isOpen := before[o.key]
		if isOpen {
			delete(before, o.key)
			if w.set(o.key, t, after[o.key]) {
				w.wake(o.key)
			}
			w.refresh(o.key, was)
		}
	}
}

// set changes what a task gives under a name, and keeps the task's rank among those that give one.
// It reports whether that is news.
func (w *walk) set(k key, t *task, o *Object) bool {
	switch i := slices.IndexFunc(w.objects[k], func(other *Object) bool { return other.owner == t }); {
	case o == nil:
		w.objects[k] = slices.Delete(w.objects[k], i, i+1)
	case i < 0:
		w.objects[k] = append(w.objects[k], o)
	default:
		isNews := w.objects[k][i].state != o.state
		w.objects[k][i] = o
		return isNews
	}
	return true
}

// refresh acts on a change of the object that counts for a name.
func (w *walk) refresh(k key, was *Object) {
	o, t := w.find(k), w.tasks[k]
	if o == nil || was == nil || o.state != was.state {
		all := k
		all.Name = ""
		if was == nil && kindOf(k.Ref) == providerKind && !slices.Contains(w.listed[all], k) {
			w.listed[all] = append(w.listed[all], k)
		}
		w.wake(all)
	}
	switch {
	case makers[kindOf(k.Ref)] == nil:
	case o == nil && t != nil:
		t.isGone = true
		delete(w.tasks, k)
		w.replace(t, nil)
	case o == nil:
	case t == nil:
		w.tasks[k] = &task{object: o, given: o, parent: o.owner}
		w.enqueue(w.tasks[k])
		if kindOf(k.Ref) == releaseKind {
			w.releases++
		}
	case o.state != t.given.state:
		t.object, t.given, t.parent = o, o, o.owner
		w.enqueue(t)
	default:
		t.parent = o.owner
	}
}
