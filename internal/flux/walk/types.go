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
	// holders are the objects of valuesFrom that have any of the values.
	holders []key
}

// on returns the verdicts on the values of one origin.
func (d decision) on(origin int) map[string]hooks.Verdict {
	verdicts := map[string]hooks.Verdict{}
	for i, verdict := range d.verdicts {
		if d.values[i].Origin == origin && verdict != hooks.Undecided {
			verdicts[idOf(d.values[i].OpenValue)] = verdict
		}
	}
	return verdicts
}

// changes reports whether a verdict gives any value another type than it would have without a chart.
func (d decision) changes() bool {
	for i, verdict := range d.verdicts {
		if verdict != hooks.Undecided && verdict.IsString() == d.values[i].IsTyped {
			return true
		}
	}
	return false
}

// decideTypes asks the chart about the open values of v's release, unless it has answered for just these.
// It reports whether the values are about to change, so that a render would be in vain.
func (v *view) decideTypes(ctx context.Context) bool {
	d := decision{chart: v.chart.Chart}
	for _, value := range v.Object.open {
		d.values = append(d.values, typing.Value{OpenValue: value, Origin: helm.FromSpec})
	}
	for i, entry := range v.Object.Spec("valuesFrom").Items() {
		if holder := v.get(v.valuesHolder(entry)); holder != nil && entry.Get("targetPath").Text() == "" {
			for _, value := range holder.open {
				if value.Key == chart.ValuesKey(entry) {
					d.values = append(d.values, typing.Value{OpenValue: value, Origin: i})
					d.holders = append(d.holders, holder.key)
				}
			}
		}
	}
	if d.chart == v.decision.chart && fmt.Sprint(d.values) == fmt.Sprint(v.decision.values) {
		return false
	}
	if d.values != nil && d.chart != nil {
		d.verdicts = chart.DecideTypes(ctx, v.walk.Builder.Workers, v.renderRequest(), d.values)
	}
	hadChanged := v.decision.changes()
	v.decision = d
	return hadChanged || d.changes()
}

// giveTypes tells the units that apply v's release and its valuesFrom objects what those hold.
func (v *view) giveTypes(typ *schema.Type) {
	release := v.Object
	if verdicts := v.decision.on(helm.FromSpec); typ != nil || len(verdicts) > 0 {
		v.give(&Object{key: release.key.about(valuesTypes), state: state{typ: typ, text: fmt.Sprint(verdicts)}, types: hooks.ValuesTypes{Spec: typ}, verdicts: verdicts})
	}
	given, movesImages := map[key]*Object{}, v.chart.Chart != nil && v.Parent.IsKustomization() && v.walk.scansImages()
	for i, entry := range release.Spec("valuesFrom").Items() {
		k, name := v.valuesHolder(entry), chart.ValuesKey(entry)
		// The transform finds by itself which texts of a build its own releases read.
		holder, isText := v.get(k), entry.Get("targetPath").Text() == ""
		verdicts := v.decision.on(i)
		if !movesImages && len(verdicts) == 0 && (!isText || typ == nil && holder != nil && holder.owner == release.owner) {
			continue
		}
		if given[k] == nil {
			given[k] = &Object{key: k.about(valuesTypes), state: state{typ: typ}, types: hooks.ValuesTypes{Texts: map[string]*schema.Type{}}, verdicts: verdicts}
			v.give(given[k])
		}
		maps.Copy(given[k].verdicts, verdicts)
		given[k].state.text += fmt.Sprint(" ", name, isText, movesImages, verdicts)
		if isText {
			given[k].types.Texts[name] = typ
		}
		if movesImages {
			given[k].moved = append(given[k].moved, name)
		}
	}
}
