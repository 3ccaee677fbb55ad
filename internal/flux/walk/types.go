package walk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/typing"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// A chart types the values of a release, which another task substitutes. That task notes which values are open. The
// release's task answers with a note on each object that holds any, and the first task runs again.

// idOf tells an open value from the others of its object.
func idOf(value hooks.OpenValue) string { return fmt.Sprintf("%q %q", value.Key, value.Path) }

// openValues has the open values of a build, by the name that their object has before substitution.
type openValues struct {
	mutex    sync.Mutex
	byObject map[kube.Ref]map[string]hooks.OpenValue
}

func (o *openValues) add(object kube.Ref, value hooks.OpenValue) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.byObject[object][idOf(value)] = value
}

func (o *openValues) of(object kube.Ref) (values []hooks.OpenValue) {
	for _, id := range slices.Sorted(maps.Keys(o.byObject[object])) {
		values = append(values, o.byObject[object][id])
	}
	return values
}

// typesOption returns the option that types Helm's values in v's build, by the charts that releases have found so far.
func (v *view) typesOption(options transform.Options) func(*yamledit.Node) hooks.ValuesTypes {
	byName := map[kube.Ref]hooks.ValuesTypes{}
	v.openValues = &openValues{byObject: map[kube.Ref]map[string]hooks.OpenValue{}}
	for _, object := range v.Built.Objects {
		ref := refTo(object)
		if !matters(ref) || !options.RepairTypes && (!options.Always || !object.HoldsPlaceholder()) {
			continue
		}
		k := key{cluster: v.Cluster, Ref: named(ref, v.Variables.guess(ref.Namespace), v.Variables.guess(ref.Name))}
		types, verdicts := hooks.ValuesTypes{Texts: map[string]*schema.Type{}}, map[string]hooks.Verdict{}
		for _, o := range v.typeNotes(k) {
			types.Spec = cmp.Or(types.Spec, o.types.Spec)
			for name, typ := range o.types.Texts {
				types.Texts[name] = cmp.Or(types.Texts[name], typ)
			}
			for id, verdict := range o.verdicts {
				verdicts[id] = max(verdicts[id], verdict)
			}
		}
		if open := v.openValues; v.walk.Charts != nil {
			open.byObject[ref] = map[string]hooks.OpenValue{}
			types.Decide = func(value hooks.OpenValue) hooks.Verdict {
				open.add(ref, value)
				return verdicts[idOf(value)]
			}
		}
		byName[ref] = types
	}
	return func(object *yamledit.Node) hooks.ValuesTypes { return byName[refTo(object)] }
}

// decision has a chart's verdicts on the open values of a release.
type decision struct {
	chart    *chart.Chart
	values   []typing.Value
	verdicts []hooks.Verdict
	// written says where the values were written. Two patches may give the same one.
	written []writtenValue
}

// writtenValue is an open value in the object that holds it.
type writtenValue struct {
	holder key
	id     string
	// index is that among the values of its decision.
	index int
}

func (d *decision) add(holder key, value hooks.OpenValue, origin int) {
	index := slices.IndexFunc(d.values, func(other typing.Value) bool { return other.Origin == origin && slices.Equal(other.Path, value.Path) })
	if index < 0 {
		index, d.values = len(d.values), append(d.values, typing.Value{OpenValue: value, Origin: origin})
	}
	d.written = append(d.written, writtenValue{holder, idOf(value), index})
}

// on returns the verdicts on the values that an object holds.
func (d *decision) on(holder key) map[string]hooks.Verdict {
	verdicts := map[string]hooks.Verdict{}
	for _, w := range d.written {
		if w.holder == holder && w.index < len(d.verdicts) && d.verdicts[w.index] != hooks.Undecided {
			verdicts[w.id] = d.verdicts[w.index]
		}
	}
	return verdicts
}

// changes reports whether a verdict gives any value another type than it would have without a chart.
func (d *decision) changes() bool {
	for i, verdict := range d.verdicts {
		if verdict != hooks.Undecided && verdict.IsString() == d.values[i].IsTyped {
			return true
		}
	}
	return false
}

// openValuesOfRelease returns a decision without verdicts, with the open values of v's
// release: its own, those of its valuesFrom, and those that a patch or a template above has given it.
func (v *view) openValuesOfRelease() decision {
	d, release := decision{chart: v.chart.Chart}, v.Object
	for _, value := range release.open {
		if value.Key == "" {
			d.add(release.key, value, helm.FromSpec)
		}
	}
	for i, entry := range release.Spec("valuesFrom").Items() {
		if holder := v.get(v.valuesHolder(entry)); holder != nil && entry.Get("targetPath").Text() == "" {
			for _, value := range holder.open {
				if value.Key == kube.ValuesKey(entry) {
					d.add(v.valuesHolder(entry), value, i)
				}
			}
		}
	}
	for above := v.task.parent; above != nil && above.object != nil; above = above.parent {
		for _, value := range above.object.open {
			// A verdict may change a value beyond recognition, as a null removes its key. So one that was taken stays.
			wasTaken := slices.ContainsFunc(v.decision.written, func(w writtenValue) bool { return w.holder == above.object.key && w.id == idOf(value) })
			if value.IsPassedOn && (wasTaken || hasTaken(release, value)) {
				d.add(above.object.key, value, helm.FromSpec)
			}
		}
	}
	return d
}

// hasTaken reports whether a release has a value that a patch or a template passes on. A pattern or a placeholder may name any release.
func hasTaken(release *Object, value hooks.OpenValue) bool {
	n, rest := release.Spec("values").Follow(value.Path)
	return rest == nil && (n.Text() == value.Text || n.Text() == yamledit.Read(value.Text).Canonical) &&
		(value.Release == release.key.Name || !objectName.MatchString(value.Release))
}

// decideTypes asks the chart about the open values of v's release, unless it has answered for just these.
// It reports whether the values are about to change, so that a render would be in vain.
func (v *view) decideTypes(ctx context.Context) bool {
	d := v.openValuesOfRelease()
	if d.chart == v.decision.chart && fmt.Sprint(d.values, d.written) == fmt.Sprint(v.decision.values, v.decision.written) {
		return false
	}
	if d.values != nil && d.chart != nil {
		d.verdicts = chart.DecideTypes(ctx, v.walk.Builder.Workers, v.renderRequest(), d.values)
	}
	hadChanged := v.decision.changes()
	v.decision = d
	return hadChanged || d.changes()
}

// giveTypes tells the units that apply v's release, the objects above it and its valuesFrom objects what those hold.
func (v *view) giveTypes(typ *schema.Type) {
	release := v.Object
	if verdicts := v.decision.on(release.key); typ != nil || len(verdicts) > 0 {
		v.give(&Object{key: release.key.about(valuesTypes), state: state{typ: typ, text: fmt.Sprint(verdicts)}, types: hooks.ValuesTypes{Spec: typ}, verdicts: verdicts})
	}
	for above := v.task.parent; above != nil && above.object != nil; above = above.parent {
		if verdicts := v.decision.on(above.object.key); len(verdicts) > 0 {
			v.give(&Object{key: above.object.key.about(valuesTypes), state: state{text: fmt.Sprint(verdicts)}, verdicts: verdicts})
		}
	}
	given, movesImages := map[key]*Object{}, v.chart.Chart != nil && v.Parent.IsKustomization() && v.walk.scansImages()
	for _, entry := range release.Spec("valuesFrom").Items() {
		k, name := v.valuesHolder(entry), kube.ValuesKey(entry)
		// The transform finds by itself which texts of a build its own releases read.
		holder, isText := v.get(k), entry.Get("targetPath").Text() == ""
		verdicts := v.decision.on(k)
		if !movesImages && len(verdicts) == 0 && (!isText || typ == nil && holder != nil && holder.owner == release.owner) {
			continue
		}
		if given[k] == nil {
			given[k] = &Object{key: k.about(valuesTypes), state: state{typ: typ}, types: hooks.ValuesTypes{Texts: map[string]*schema.Type{}}, verdicts: verdicts}
			v.give(given[k])
		}
		given[k].state.text += fmt.Sprint(" ", name, isText, movesImages, verdicts)
		if isText {
			given[k].types.Texts[name] = typ
		}
		if movesImages {
			given[k].moved = append(given[k].moved, name)
		}
	}
}
