package walk

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
