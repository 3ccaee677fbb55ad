package job

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/secret"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/input/vars"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// maxPasses bounds a chain of objects that each take a value from the one before.
const maxPasses = 64

// settle repeats a pass until its live values no longer change. Only what the last one adds to o stays.
func (o *Outcome) settle(options transform.Options, pass func(transform.Options) []transform.Output) {
	session := &live.Session{Saved: o.loadObjects()}
	if o.artifact != nil {
		session.Cluster = o.artifact.Cluster
	}
	given, before := options.Variables, slices.Clip(o.Diagnostics)
	options.Live, o.Live = session, session

	for range maxPasses {
		o.Diagnostics, o.Changes, o.Images = before, nil, nil
		options.Variables = o.define(session, given)
		o.outputs = pass(options)
		again := session.Next(o.manifests, o.Diagnostics[len(before):].Failed())
		if cycle := session.FindCycle(); cycle != nil {
			o.reportCycle(cycle, before, options.Variables)
			return
		}
		if !again {
			o.reportUnused(session)
			o.reportWaiting()
			return
		}
	}
	o.Diagnostics.Error(transform.Place{}, rules.LiveValue,
		fmt.Sprintf("more than %d objects each take a value from the one before", maxPasses), "take the values from the first of them")
}

// define returns the variables with those of valuesFrom, over which only an inline value wins.
func (o *Outcome) define(session *live.Session, given map[string]transform.Variable) map[string]transform.Variable {
	variables := maps.Clone(given)
	for _, v := range o.Settings.ValuesFrom {
		if slices.ContainsFunc(o.Settings.Layers, func(layer vars.Layer) bool { _, ok := layer.Inline[v.Name]; return ok }) {
			continue
		}
		delete(variables, v.Name)
		if value, err := session.Define(v); err == nil {
			variables[v.Name] = transform.Variable{Value: value.Text, Secret: value.Secret}
		}
	}
	return variables
}

// loadObjects returns nil if the settings name no file of objects.
func (o *Outcome) loadObjects() *live.Manifests {
	if len(o.Settings.Objects) == 0 {
		return nil
	}
	var objects live.Manifests
	for _, name := range o.Settings.Objects {
		data, ok := tree.ReadFile(name, o.Settings.Limits, &o.Diagnostics)
		if !ok {
			continue
		}
		for root, err := range yamledit.ParseAll(yamledit.Decode(data), tree.DocumentLimits(o.Settings.Limits)) {
			switch {
			case err != nil:
				o.Diagnostics.Syntax(name, err)
			case root.Get("kind") == nil && root.Items() == nil:
				o.Diagnostics.Error(fault.At(name, root.Position()), rules.LiveValue, "this is not a Kubernetes object", "save objects with kubectl get -o yaml")
			default:
				objects.Add(root, false)
			}
		}
	}
	return &objects
}

func (o *Outcome) manifests() *live.Manifests {
	var manifests live.Manifests
	for _, output := range o.outputs {
		if output.Objects == 0 {
			continue
		}
		for _, root := range yamledit.Roots(yamledit.Decode(output.Data), yamledit.NoLimits()) {
			manifests.Add(root, output.Secret)
		}
	}
	return &manifests
}

// reportCycle replaces what the pass found, which is only that the objects wait.
func (o *Outcome) reportCycle(cycle live.Cycle, before fault.List, variables map[string]transform.Variable) {
	var secrets secret.Values // An object's name may be made from one.
	vars.AddSecrets(&secrets, variables)
	var place transform.Place
	if i := slices.IndexFunc(o.Diagnostics, func(d transform.Diagnostic) bool { return d.Object == cycle[0].String() }); i >= 0 {
		place = o.Diagnostics[i].Place
	}
	o.Diagnostics = before
	o.Diagnostics.Error(place, rules.LiveValue, "the live values form a cycle: "+secrets.Redact(cycle.String()), "give one of them its value in another way")
}

// reportUnused reports the variables without a value that no placeholder has reported.
func (o *Outcome) reportUnused(session *live.Session) {
	for _, v := range o.Settings.ValuesFrom {
		switch err := session.Pending(v.Name); {
		case err == nil, slices.ContainsFunc(o.Diagnostics, func(d transform.Diagnostic) bool {
			return d.Variable == v.Name && (d.Rule == rules.Waiting || d.Rule == rules.LiveValue)
		}):
		case live.IsMissing(err):
			o.Diagnostics.Warn(transform.Place{}, rules.Waiting, err.Error(), "")
		default:
			o.Diagnostics.Error(transform.Place{}, rules.LiveValue, err.Error(), "")
		}
	}
}

// reportWaiting fails the job, unless a cluster will bring the values and the output makes sense without them.
func (o *Outcome) reportWaiting() {
	fix, terms := "pass the object with %s", []advice.Term{advice.Option("objects", "FILE")}
	switch {
	case o.artifact == nil:
	case slices.ContainsFunc(o.Live.Held(), func(h live.Hold) bool { return !h.IsLeftOut }):
		fix, terms = "only a whole object can be held back, and not a patch, a generator's input or an item of a List: set spec.build", nil
	case o.Diagnostics.Failed(), o.ObjectCount() > 0:
		return
	default:
		fix, terms = "", nil
	}
	for i, d := range o.Diagnostics {
		if d.Rule == rules.Waiting {
			o.Diagnostics[i].Severity = transform.SeverityError
			o.Diagnostics[i].Fix, o.Diagnostics[i].Advice = advice.Fix(fix, terms...)
		}
	}
}
