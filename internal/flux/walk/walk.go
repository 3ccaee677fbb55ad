// Package walk works out what a cluster would hold once Flux has settled.
//
// Each object that makes others is a task in a work queue. A task reads what it
// needs from the objects found so far, and gives its own. If it lacks something
// that may yet come, it waits until nothing else can run. It runs again only if
// something that it has read changes, so the cost of a walk is linear.
//
// To follow one more kind, write a maker and list it in kinds.go.
package walk

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/transform"
)

// Walker has the user's settings for walks. Walks with one Walker share its builds, and must not overlap.
type Walker struct {
	Builder *kustomize.Builder
	// Root is the checkout of this repository, and Dir the name in it of the folder to start from.
	Root, Dir string
	// Source, if set, has the files in place of Root, for a walk that is not recursive.
	Source *source.Source
	// First, if set, is the Kustomization that builds that folder.
	First *Manifest
	// Recursive follows what the first build makes. Without it, the user's variables win over the Kustomization's.
	Recursive bool
	// Sources has the folders of other sources, by patterns for their names.
	Sources map[string]string
	// GitIgnored has what Git ignores in Root, and in each folder of Sources.
	GitIgnored map[string]*tree.GitIgnored
	// Relink, if set, points the Kustomizations in the output at the output.
	Relink *Relink
	// Previous, if set, is the folder that the output will replace.
	Previous fs.FS
	// Fetcher, if set, gets the sources and charts that are neither in this repository nor supplied.
	Fetcher *fetch.Fetcher
	// AsksOrigins keeps fetches from asking the mirror first, for a walk whose result is to fill it.
	AsksOrigins bool
	// Cache, if set, is the one that Fetcher and Charts use. Its old entries expire once a walk has used those that it needs.
	Cache *cache.Cache
	// Charts, if set, has each HelmRelease rendered.
	Charts *Charts
	// Render is for SourceTransforms.
	Render Renderer
	// Saved, if set, has objects as a cluster held them, which tell a ResourceSet its inputs.
	Saved *live.Manifests
	// SealsByDefault seals each unit that is substituted and leaves nothing to Flux.
	SealsByDefault bool
	Progress       Progress

	checkouts memo.Map[string, checkout]
	builds    memo.Map[buildKey, build]
	charts    memo.Map[chartKey, loadedChart]
	// used has the keys of Sources that were of use, and the sources that were taken for this repository.
	used sync.Map
	// unreachable has the error of each mirror's host that has not answered, so that only the first fetches wait for it.
	unreachable sync.Map
}

// Cluster is the result of a walk.
type Cluster struct {
	// Units come parents first.
	Units []*Unit
	// Home is the source that was taken for this repository, or "" if none was read.
	Home string
	// Kept names the folders of Previous whose files stay, since they belong to what is not followed.
	Kept []string
	// Faults are those that belong to no unit.
	Faults fault.List
}

// walk is one run of the work queue.
type walk struct {
	*Walker
	// options.Variables stand in for what is not in Git. options.Always says that the user gave some.
	options transform.Options
	home    home
	root    *task
	tasks   map[key]*task
	// releases has the tasks that were made for HelmReleases.
	releases []*task
	// madeNodes counts what templates have made, which this process keeps.
	madeNodes atomic.Int64
	// shapes counts the objects of each shape that were given.
	shapes map[shape]int
	// objects has, for each name, what the tasks give under it; readers has who has asked for it.
	objects map[key][]*Object
	readers map[key][]*view
	// listed has the names that were ever given, by their kind and namespace.
	listed map[key][]key
	// ready may run. waiting lacks something that another task may yet give.
	ready, waiting []*task
	// apiVersions is what the CRDs of each cluster add to the capabilities of its charts.
	apiVersions *memo.Map[string, []string]
	// self is set once an operator makes a Kustomization that applies the starting folder. The walk starts again from that.
	self *Object
	// previous is read only if something is not followed. kept has those of its folders that stay.
	previous previous
	kept     map[string]string
}

// Walk builds and transforms all that can be reached from the start.
func (w *Walker) Walk(ctx context.Context, options transform.Options) *Cluster {
	run := &walk{Walker: w, options: options}
	run.from(ctx, run.start(ctx))
	if run.self != nil {
		run.from(ctx, run.self)
	}
	cluster := run.conclude(ctx)
	cluster.Kept = run.keep(cluster.Units)
	if w.Cache != nil && ctx.Err() == nil {
		w.Cache.Expire()
	}
	return cluster
}

// from runs the work queue from a Kustomization, or from the starting folder alone if that is nil.
func (w *walk) from(ctx context.Context, first *Object) {
	w.tasks, w.objects, w.readers, w.self = map[key]*task{}, map[key][]*Object{}, map[key][]*view{}, nil
	w.listed, w.shapes, w.releases = map[key][]key{}, map[shape]int{}, nil
	w.root, w.ready, w.waiting = &task{object: first}, nil, nil
	if first != nil {
		w.tasks[first.key] = w.root
	}
	if w.First != nil {
		for _, o := range w.First.others {
			w.objects[o.key] = append(w.objects[o.key], o)
		}
	}
	w.enqueue(w.root)
	for ctx.Err() == nil && w.self == nil {
		views := w.nextRound()
		if len(views) == 0 {
			return
		}
		w.runAll(ctx, views)
		// All reads are noted first, so that a task is woken by what another gave in the same round.
		for _, v := range views {
			w.noteReads(v)
		}
		for _, v := range views {
			w.commit(v)
		}
	}
}

// runAll runs tasks side by side. The objects do not change meanwhile, so no result depends on the timing.
func (w *walk) runAll(ctx context.Context, views []*view) {
	// While a worker builds, this process can transform. A fetch only waits.
	width := w.Builder.Workers.Size() + 1
	if w.Fetcher != nil {
		width += fetchesAtOnce
	}
	var group errgroup.Group
	group.SetLimit(width)
	done := len(w.tasks) - len(views) - len(w.ready) - len(w.waiting)
	for i, v := range views {
		group.Go(func() error {
			if ctx.Err() == nil {
				defer w.Progress.Start(fmt.Sprintf("building %s (%d of %d)", v.subject(), max(1, done+i+1), max(1, len(w.tasks))))()
				v.run(ctx)
			}
			return nil
		})
	}
	_ = group.Wait() // No task returns an error.
}

// Progress is told when a step starts, and returns what to call at its end. Steps overlap. It may be nil.
type Progress func(step string) (end func())

// Start calls p, unless that is nil.
func (p Progress) Start(step string) (end func()) {
	if p == nil {
		return func() {}
	}
	return p(step)
}

// subject names a task in a step.
func (v *view) subject() string {
	if v.Object == nil {
		return v.walk.Dir
	}
	if name := phrase(v.Object.Ref()); !v.Secrets.In(name) {
		return name
	}
	return v.Object.key.Kind
}

// find returns the object of a name, or nil. Of several, the one that was applied last counts.
func (w *walk) find(k key) *Object {
	all := w.objects[k]
	switch {
	case len(all) == 0:
		return nil
	case k.maker() != nil: // If they differ, that is an error.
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
// It reports whether a reader could see a difference.
func (w *walk) set(k key, t *task, o *Object) bool {
	switch i := slices.IndexFunc(w.objects[k], func(other *Object) bool { return other.owner == t }); {
	case o == nil:
		w.objects[k] = slices.Delete(w.objects[k], i, i+1)
	case i < 0:
		w.objects[k] = append(w.objects[k], o)
	default:
		differs := w.objects[k][i].state != o.state
		w.objects[k][i] = o
		return differs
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
	case k.maker() == nil:
	case o == nil && t != nil:
		t.isGone = true
		delete(w.tasks, k)
		w.replace(t, nil)
	case o == nil:
	case t == nil:
		w.tasks[k] = &task{object: o, given: o, parent: o.owner}
		w.enqueue(w.tasks[k])
		if kindOf(k.Ref) == releaseKind {
			w.releases = append(w.releases, w.tasks[k])
		}
	case o.state != t.given.state:
		t.object, t.given, t.parent = o, o, o.owner
		w.enqueue(t)
	default:
		t.parent = o.owner
	}
}
