package walk

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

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
	documents := map[*Unit][]yamledit.Source{}
	// content leaves the metadata out, in which two Kustomizations may well differ.
	content := func(a applied) (text string) {
		if documents[a.unit] == nil {
			documents[a.unit] = yamledit.Split(string(a.unit.Output.Data))
		}
		for _, object := range yamledit.Roots(documents[a.unit][a.index].Text, yamledit.NoLimits()) {
			text = yamledit.Formatter{Omit: func(value *yamledit.Node) bool { return value == object.Get("metadata") }}.Format(object)
		}
		return text
	}
	seen := map[key]applied{}
	for _, u := range units {
		for i, ref := range u.Names {
			if ref.Name == "" || len(u.Output.Data) == 0 {
				continue
			}
			this, k := applied{u, i}, key{u.Cluster, ref.Key()}
			other, isTaken := seen[k]
			seen[k] = this
			switch {
			case !isTaken, !isMade(this) && !isMade(other):
			case other.unit == u, !strings.Contains(ref.String(), "${") && content(this) != content(other):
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
