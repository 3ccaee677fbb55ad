package cluster

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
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
			case !bytes.Equal(o.Spec().JSON(), child.given.Spec().JSON()) && (w.Charts != nil || kindOf(o.Ref()) != releaseKind):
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
	for _, t := range tasks {
		if w.Charts == nil {
			break
		}
		t.unit.edit(func(ref kube.Ref, text string) string {
			if child := w.tasks[key{t.unit.Cluster, ref}]; child != nil && child.unit.changed != "" && child.unit.Parent.document(ref) == text {
				return child.unit.changed
			}
			return text
		})
	}
}

// separateFolders gives a Kustomization of another cluster a folder of its own, if its name is taken.
func (w *walk) separateFolders(tasks []*task) {
	count := map[string]int{}
	for _, t := range tasks {
		count[t.unit.Folder]++
	}
	for _, t := range tasks {
		if u := t.unit; u.Folder != "" && count[u.Folder] > 1 && u.Object.key.cluster != "" {
			u.Folder += "@" + u.Object.key.cluster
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

// checkDependencies reports a cycle of dependsOn, in which Flux would wait for ever.
func (w *walk) checkDependencies(tasks []*task) {
	edges := func(t *task) (edges []edge) {
		if t.object != nil && t.unit.IsKustomization() {
			for _, item := range t.object.Spec("dependsOn").Items() {
				edges = append(edges, edge{w.tasks[key{t.object.key.cluster, t.object.refers(item, kustomizationKind)}], item.Get("name")})
			}
		}
		return edges
	}
	findCycles(tasks, edges, func(t *task, at *yamledit.Node, cycle string) {
		t.unit.Faults.Error(t.object.Place(at), rules.FluxKustomization, "the Kustomizations wait for each other in a cycle: "+cycle, "remove one dependsOn")
	})
}

// edge leads to a task, which may be nil, from a field of another's object.
type edge struct {
	to *task
	at *yamledit.Node
}

// findCycles reports each edge that closes a cycle.
func findCycles(tasks []*task, edges func(*task) []edge, report func(from *task, at *yamledit.Node, cycle string)) {
	var trail []string
	open, done := map[*task]int{}, map[*task]bool{}
	var visit func(t *task)
	visit = func(t *task) {
		if t == nil || t.object == nil || done[t] {
			return
		}
		open[t], trail = len(trail), append(trail, t.object.key.Namespace+"/"+t.object.key.Name)
		for _, e := range edges(t) {
			if start, isOpen := open[e.to]; isOpen {
				report(t, e.at, strings.Join(trail[start:], " → ")+" → "+trail[start])
			} else {
				visit(e.to)
			}
		}
		delete(open, t)
		done[t], trail = true, trail[:len(trail)-1]
	}
	for _, t := range tasks {
		visit(t)
	}
}
