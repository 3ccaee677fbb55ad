package walk

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
)

// view is one run of a task: what it may learn of the cluster, and the unit that it fills in.
type view struct {
	*Unit
	walk      *walk
	task      *task
	stage     stage
	hasWaited bool
	// isFinished is set once a release needs no more work. text is then the release in its parent's output, or empty if that has none.
	isFinished bool
	text       string
	openValues *openValues
	// reads has all that it asked for, lacks what it needs and did not find, and promises what it will give.
	reads, lacks, promises []key
	// included has the sources that others include, each of which may be asked for many times.
	included map[kube.Ref]*source.Source
	// fetched is the last source that was fetched for it.
	fetched fetch.Artifact
	// isPending is set if an input may hold a placeholder that Flux has yet to fill in.
	isPending bool
	// inner, if set, is a release in the build of a SourceTransform, whose objects come before the walk's.
	inner *view
}

func (w *walk) newView(t *task, stage stage) *view {
	v := &view{Unit: &Unit{Object: t.object}, walk: w, task: t, stage: stage, included: map[kube.Ref]*source.Source{}}
	if t.object != nil {
		v.Cluster, v.Secrets = t.object.key.cluster, t.object.applier().Secrets.Clone()
	}
	if t.parent != nil {
		v.Parent, v.FromChart = t.parent.unit, t.parent.unit.chartAbove()
	}
	if t.unit != nil {
		v.decision = t.unit.decision
	}
	return v
}

// run does the work of the view's task.
func (v *view) run(ctx context.Context) {
	if v.Object == nil {
		v.makeKustomization(ctx)
	} else {
		v.Object.key.maker()(v, ctx)
		v.reportImagesOfChart()
	}
}

// here returns the key of an object in the cluster that holds v's own.
func (v *view) here(ref kube.Ref) key {
	if v.Object == nil {
		return key{Ref: ref}
	}
	return v.Object.key.beside(ref)
}

// get returns an object, or nil. The task runs again if the answer changes.
func (v *view) get(k key) *Object {
	if v.inner != nil {
		if o := v.inner.get(key{Ref: k.Ref}); o != nil {
			return o
		}
	}
	if v.FromChart != nil && k.topic == 0 {
		if o := v.get(k.about(belowChart)); o != nil {
			return o
		}
	}
	v.reads = append(v.reads, k)
	return v.walk.find(k)
}

// need is get for an object that is worth waiting for.
func (v *view) need(k key) *Object {
	o := v.get(k)
	if o == nil {
		v.lacks = append(v.lacks, k)
	}
	return o
}

// typeNotes returns what each release says about the values in an object. The task runs again if that changes.
func (v *view) typeNotes(k key) []*Object {
	v.reads = append(v.reads, k.about(valuesTypes))
	return v.walk.objects[k.about(valuesTypes)]
}

// list returns the objects of a kind in a namespace. More may come, so it waits as long as it can.
func (v *view) list(kind key) (objects []*Object) {
	v.need(kind)
	for _, k := range v.walk.listed[kind] {
		if o := v.walk.find(k); o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

// waits reports whether the task is to stop here, and run again once it may have what it needs.
func (v *view) waits() bool {
	v.hasWaited = v.lacks != nil && v.stage == early
	return v.hasWaited
}

// give adds an object to those that the task applies.
func (v *view) give(o *Object) {
	o.owner = v.task
	if o.key == (key{}) {
		o.key = key{cluster: v.Cluster, Ref: refTo(o.Node)}
	}
	if v.chartAbove() != nil && o.key.topic == 0 && o.key.maker() == nil {
		o.key.topic = belowChart
	}
	if o.state == (state{}) {
		content := string(o.Node.JSON())
		o.state.text = fmt.Sprint(sha256.Sum256([]byte(content)), o.isPending && strings.Contains(content, "$"), o.HoldsSecret(), o.open)
	}
	v.gives = append(v.gives, o)
}

// settled returns v's object with some fields of its spec as the cluster will have them.
// It returns nil, after adding a fault, if one depends on a variable that is not in Git.
func (v *view) settled(fields ...string) *Object {
	o, unknown := v.Object.settled(fields...)
	if unknown == nil {
		return o
	}
	switch {
	case strings.Contains(unknown.Value, unknownMark):
		cause := "inputs.id, which only the operator knows"
		if v.FromChart != nil {
			cause = "something that only the cluster knows"
		}
		v.Faults.Warn(o.Place(unknown), rules.Skipped, "this "+o.key.Kind+" is skipped, since the field depends on "+cause, "")
		v.Faults.Last().Object = "" // Its name may be made up.
	case o.applier().failsToTransform(): // The parent has reported the variable.
		v.skip(unknown, "the field depends on a variable that has no value", "")
	default:
		v.Faults.Error(o.Place(unknown), rules.NotInGit,
			"this "+o.key.Kind+" cannot be built, since the field depends on a variable that is not in Git",
			"pass the variable's value, or escape the placeholder ($${…}) if it is for this "+o.key.Kind+"'s own postBuild")
	}
	v.Skipped = true
	return nil
}
