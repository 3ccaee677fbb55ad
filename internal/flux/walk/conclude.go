package walk

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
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
			case kindOf(o.Ref()) == kustomizationKind && !o.hasSpecOf(child.given):
				t.unit.Faults.Error(o.Place(), rules.FluxKustomization,
					o.key.path()+" is also defined, differently, at "+child.given.Place().Position(), "rename or remove one")
			case kindOf(o.Ref()) == releaseKind:
				if w.Charts != nil { // Each copy of a release has its own images to move.
					tasks = append(tasks, w.runAlone(ctx, o))
				}
			case !o.hasSpecOf(child.given):
				t.unit.Faults.Warn(o.Place(), rules.Skipped, "this is skipped, since it is also defined, differently, at "+child.given.Place().Position(), "rename or remove one")
			}
		}
	}
	rewriteReleases(cluster.Units)
	if ctx.Err() != nil { // A release that ran alone may have been cut short.
		cluster.Faults.Interrupted(ctx)
	}
	w.separateFolders(tasks)
	w.checkDependencies(tasks)
	w.markSecretSources(tasks)
	w.checkArtifacts(tasks)
	checkNames(cluster.Units)
	w.checkPatterns(&cluster.Faults)
	w.checkVariableSources(tasks)
	w.checkPullSecret(cluster.Units, &cluster.Faults)
	redact(cluster.Units)
	w.relink(tasks)
	return cluster
}

// rewriteReleases puts the releases that have changed, and their pinned sources, into their parents' output.
func rewriteReleases(units []*Unit) {
	editInParents(units, func(u *Unit) bool { return u.changed != "" }, func(u *Unit, _ string) string { return u.changed })
	for _, u := range units {
		u.Parent.add(u.added)
	}
}

// runAlone runs a task for an object whose name another has taken. No other task learns of it.
func (w *walk) runAlone(ctx context.Context, o *Object) *task {
	t := &task{object: o, given: o, parent: o.owner}
	for t.last == nil || !t.last.isFinished {
		t.last = w.newView(t, late)
		t.last.run(ctx)
		t.unit, t.last.gives = t.last.Unit, nil
	}
	return t
}

func secretsOf(units []*Unit) (secrets secret.Values) {
	for _, u := range units {
		secrets.AddAll(u.Secrets)
	}
	return secrets
}

// redact keeps secret values out of the messages, which quote paths and names as they are after substitution.
func redact(units []*Unit) {
	secrets := secretsOf(units)
	for _, u := range units {
		lists := []fault.List{u.Faults}
		if u.Result != nil && u.Variables.IsPartial() {
			lists = append(lists, u.Result.Diagnostics)
		}
		for _, list := range lists {
			for i, d := range list {
				list[i].Message = secrets.Redact(d.Message)
				if secrets.In(d.Fix) {
					fault.SetFix(&list[i], secrets.Redact(d.Fix))
				}
			}
		}
	}
}

// markSecretSources keeps the Secrets that gave variables out of diffs.
func (w *walk) markSecretSources(tasks []*task) {
	for _, t := range tasks {
		for _, k := range t.unit.Variables.secretSources {
			w.find(k).applier().Output.Secret = true
		}
	}
}

// checkDependencies reports a cycle of dependsOn, in which Flux would wait for ever.
func (w *walk) checkDependencies(tasks []*task) {
	edges := func(t *task) (edges []edge) {
		if t.object != nil && t.unit.IsKustomization() {
			for _, item := range t.object.Spec("dependsOn").Items() {
				edges = append(edges, edge{w.tasks[t.object.key.beside(t.object.refers(item, kustomizationKind))], item.Get("name")})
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
		open[t], trail = len(trail), append(trail, t.object.key.path())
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

// checkNames warns of two objects that substitution gives one name. kustomize has refused all others within a build.
func checkNames(units []*Unit) {
	type applied struct {
		unit  *Unit
		index int
	}
	place := func(a applied) transform.Place {
		object := a.unit.Built.Objects[a.index]
		return a.unit.Built.Locate(cmp.Or(object.Get("metadata", "name"), object), kustomize.WholeNode)
	}
	isMade := func(a applied) bool { return a.unit.Names[a.index] != kube.RefTo(a.unit.Built.Objects[a.index]) }
	// content leaves the metadata out, in which two Kustomizations may well differ.
	content := func(u *Unit, ref kube.Ref) string {
		object := yamledit.FirstRoot(u.document(ref.Key().In(defaultNamespace)))
		return yamledit.Formatter{Omit: func(value *yamledit.Node) bool { return value == object.Get("metadata") }}.Format(object)
	}
	seen := map[key]applied{}
	for _, u := range units {
		for i, ref := range u.Names {
			if ref.Name == "" || len(u.Output.Data) == 0 {
				continue
			}
			this, k := applied{u, i}, key{cluster: u.Cluster, Ref: ref.Key()}
			other, isTaken := seen[k]
			seen[k] = this
			switch {
			case !isTaken, !isMade(this) && !isMade(other):
			case other.unit == u, !strings.Contains(ref.String(), "${") && content(u, ref) != content(other.unit, ref):
				u.Faults.Warn(place(this), rules.SameName,
					fmt.Sprintf("after substitution, this and the object at %s are both %s, so one replaces the other", place(other).Position(), u.NameOf(i)),
					"give the variable in the name another value, or remove one of the two")
			}
		}
	}
}

// NameOf names an object of Built as it is after substitution, or as it is written if that would show a secret.
func (u *Unit) NameOf(index int) string {
	written := kube.Name(u.Built.Objects[index])
	if name := u.Names[index].String(); name != "" && !u.Variables.namesSecret(written) {
		return name
	}
	return written
}

// checkVariableSources warns of a ConfigMap or Secret that gives variables, and that two units apply with different data.
func (w *walk) checkVariableSources(tasks []*task) {
	data := func(o *Object) string {
		return string(o.Node.Get("data").JSON()) + string(o.Node.Get("stringData").JSON())
	}
	seen := map[key]bool{}
	for _, t := range tasks {
		for _, k := range t.unit.Variables.sources {
			taken := w.find(k)
			for _, other := range w.objects[k] {
				if !seen[k] && other.owner != nil && data(other) != data(taken) {
					t.unit.Faults.Warn(taken.Place(), rules.SameName,
						fmt.Sprintf("variables are taken from this, and the object at %s has the same name and other data, so in the cluster either may win", other.Place().Position()),
						"rename or remove one")
				}
			}
			seen[k] = true
		}
	}
}
