package walk

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/secret"
)

// conclude gathers the units, and finds the faults that show only once all are known.
func (w *walk) conclude(ctx context.Context) *Cluster {
	cluster := &Cluster{Home: w.homeNames()}
	if ctx.Err() != nil {
		cluster.Faults.Interrupted(ctx)
		return cluster
	}
	tasks := []*task{w.root}
	for i := 0; i < len(tasks); i++ {
		t := tasks[i]
		cluster.Units = append(cluster.Units, t.unit)
		for _, o := range t.unit.gives {
			switch child := w.tasks[o.key]; {
			case child == nil:
			case w.find(o.key) == o:
				child.unit.Parent, tasks = t.unit, append(tasks, child)
			case kindOf(o.Ref()) == kustomizationKind && !bytes.Equal(o.Spec().JSON(), child.given.Spec().JSON()):
				t.unit.Faults.Error(o.Place(), rules.FluxKustomization,
					fmt.Sprintf("%s/%s is also defined, differently, at %s", o.key.Namespace, o.key.Name, child.given.Place().Position()), "rename or remove one")
			case kindOf(o.Ref()) == releaseKind:
				if w.Charts != nil { // Each copy of a release has its own images to move.
					tasks = append(tasks, w.runAlone(ctx, o))
				}
			case !bytes.Equal(o.Spec().JSON(), child.given.Spec().JSON()):
				t.unit.Faults.Warn(o.Place(), rules.Skipped, "this is skipped, since it is also defined, differently, at "+child.given.Place().Position(), "rename or remove one")
			}
		}
	}
	w.finish(ctx, tasks)
	if ctx.Err() != nil {
		cluster.Faults.Interrupted(ctx)
	}
	w.separateFolders(tasks)
	w.checkDependencies(tasks)
	w.markSecretSources(tasks)
	w.checkArtifacts(tasks)
	checkNames(cluster.Units)
	w.checkPatterns(&cluster.Faults)
	w.checkVariableSources(tasks)
	redact(cluster.Units)
	w.relink(tasks)
	return cluster
}

// finish does the last work of each task, and puts the objects that it has changed into their parents' output.
func (w *walk) finish(ctx context.Context, tasks []*task) {
	var views []*view
	for _, t := range tasks {
		if _, ok := t.maker().(finisher); ok && t.last.Unit == t.unit {
			views = append(views, t.last)
		}
	}
	w.runAll(ctx, views, func(v *view) { v.task.maker().(finisher).finish(ctx, v) })
	changed := map[*Unit]map[kube.Ref]string{}
	for _, v := range views {
		if v.changed != "" && changed[v.Parent] == nil {
			changed[v.Parent] = map[kube.Ref]string{}
		}
		if v.changed != "" {
			changed[v.Parent][v.Object.Ref()] = v.changed
		}
		if v.added != "" && len(v.Parent.Output.Data) > 0 {
			v.Parent.Output.Data = slices.Concat(v.Parent.Output.Data, []byte(v.added))
			v.Parent.Output.Objects++
		}
	}
	for parent, texts := range changed {
		parent.edit(func(ref kube.Ref, text string) string { return cmp.Or(texts[ref], text) })
	}
}

// runAlone runs a task for an object whose name another has taken. No other task learns of it.
func (w *walk) runAlone(ctx context.Context, o *Object) *task {
	t := &task{object: o, given: o, parent: o.owner}
	t.last = w.newView(t, true)
	t.maker().make(ctx, t.last)
	t.unit = t.last.Unit
	t.unit.Parent, t.unit.gives = o.owner.unit, nil
	return t
}

// redact keeps secret values out of the messages, which quote paths and names as they are after substitution.
func redact(units []*Unit) {
	var secrets secret.Values
	for _, u := range units {
		secrets.AddAll(u.Secrets)
	}
	for _, u := range units {
		lists := []fault.List{u.Faults}
		if u.Result != nil && u.Variables.IsPartial() {
			lists = append(lists, u.Result.Diagnostics)
		}
		for _, list := range lists {
			for i, d := range list {
				list[i].Message = secrets.Redact(d.Message)
				if secrets.In(d.Fix) {
					list[i].Fix, list[i].Advice = secrets.Redact(d.Fix), nil
				}
			}
		}
	}
}

// markSecretSources keeps the Secrets that gave variables out of diffs.
func (w *walk) markSecretSources(tasks []*task) {
	for _, t := range tasks {
		for _, o := range t.unit.Variables.secretSources {
			if current := w.find(o); current != nil && current.owner != nil {
				current.owner.unit.Output.Secret = true
			}
		}
	}
}
