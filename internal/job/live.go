package job

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// maxPasses bounds a chain of objects that each take a value from the one before.
const maxPasses = 64

// settle repeats a transform until its live values no longer change. Only what the last one adds to the result stays.
func settle(ctx context.Context, request Request, options transform.Options, saved *live.Manifests, p producer, result *Result) {
	session := &live.Session{Saved: saved}
	if request.Artifact != nil {
		session.Cluster = request.Artifact.Cluster
	}
	given, before := options.Variables, result.Diagnostics
	hooks.Of(&options).Live, result.Live = session, session
	for range maxPasses {
		result.Diagnostics, result.Changes, result.Images = nil, nil, nil
		options.Variables = define(request.Settings, session, given)
		vars.AddSecrets(&result.Secrets, options.Variables)
		p.transform(ctx, options, result)
		again := session.Next(func() *live.Manifests { return manifestsOf(result.Outputs) }, result.Diagnostics.Failed())
		if cycle := session.FindCycle(); cycle != nil {
			result.Diagnostics = slices.Concat(before, cycleFault(cycle, result))
			return
		}
		result.Diagnostics = slices.Concat(before, result.Diagnostics)
		if !again {
			reportUnused(request.Settings, session, &result.Diagnostics)
			reportWaiting(request, result)
			return
		}
	}
	result.Diagnostics.Error(transform.Place{}, rules.LiveValue,
		fmt.Sprintf("more than %d objects each take a value from the one before", maxPasses), "take the values from the first of them")
}

// define returns the variables with those of valuesFrom, over which only an inline value wins.
func define(settings config.Settings, session *live.Session, given map[string]transform.Variable) map[string]transform.Variable {
	variables := maps.Clone(given)
	for _, v := range settings.ValuesFrom {
		if slices.ContainsFunc(settings.Layers, func(layer vars.Layer) bool { _, ok := layer.Inline[v.Name]; return ok }) {
			continue
		}
		delete(variables, v.Name)
		if value, err := session.Define(v); err == nil {
			variables[v.Name] = transform.Variable{Value: value.Text, Secret: value.Secret}
		}
	}
	return variables
}

// LoadObjects returns nil if the settings name no file of objects.
func LoadObjects(settings config.Settings, faults *fault.List) *live.Manifests {
	if len(settings.Objects) == 0 {
		return nil
	}
	var objects live.Manifests
	for _, name := range settings.Objects {
		data, ok := tree.ReadFile(name, settings.Limits, faults)
		if !ok {
			continue
		}
		for root, err := range yamledit.ParseAll(yamledit.Decode(data), tree.DocumentLimits(settings.Limits)) {
			switch {
			case err != nil:
				faults.Syntax(name, err)
			case root.Get("kind") == nil && root.Items() == nil:
				faults.Error(fault.At(name, root.Position()), rules.LiveValue, "this is not a Kubernetes object", "save objects with kubectl get -o yaml")
			default:
				objects.Add(root, false)
			}
		}
	}
	return &objects
}

func manifestsOf(outputs []transform.Output) *live.Manifests {
	var manifests live.Manifests
	for _, output := range outputs {
		if output.Objects == 0 {
			continue
		}
		for _, root := range yamledit.Roots(yamledit.Decode(output.Data), yamledit.NoLimits()) {
			manifests.Add(root, output.Secret)
		}
	}
	return &manifests
}

// cycleFault replaces what the last pass found, which is only that the objects wait.
func cycleFault(cycle live.Cycle, last *Result) (faults fault.List) {
	var place transform.Place
	if i := slices.IndexFunc(last.Diagnostics, func(d transform.Diagnostic) bool { return d.Object == cycle[0].String() }); i >= 0 {
		place = last.Diagnostics[i].Place
	}
	// An object's name may be made from a secret.
	faults.Error(place, rules.LiveValue, "the live values form a cycle: "+last.Secrets.Redact(cycle.String()), "give one of them its value in another way")
	return faults
}

// reportUnused reports the variables without a value that no placeholder has reported.
func reportUnused(settings config.Settings, session *live.Session, faults *fault.List) {
	for _, v := range settings.ValuesFrom {
		isAbout := func(d transform.Diagnostic) bool {
			return d.Variable == v.Name && (d.Rule == rules.Waiting || d.Rule == rules.LiveValue)
		}
		switch err := session.Pending(v.Name); {
		case err == nil, slices.ContainsFunc(*faults, isAbout):
		case live.IsMissing(err):
			faults.Warn(transform.Place{}, rules.Waiting, err.Error(), "")
		default:
			faults.Error(transform.Place{}, rules.LiveValue, err.Error(), "")
		}
	}
}

// reportWaiting fails the job, unless a cluster will bring the values and the output makes sense without them.
func reportWaiting(request Request, result *Result) {
	fix, terms := "pass the object with %s", []advice.Term{advice.Option("objects", "FILE")}
	switch {
	case request.Artifact == nil, request.Artifact.Cluster == nil:
	case slices.ContainsFunc(result.Live.Held(), func(h live.Hold) bool { return !h.IsLeftOut }):
		fix, terms = "only a whole object can be held back, and not a patch, a generator's input or an item of a List: set spec.build", nil
	case result.Diagnostics.Failed(), result.ObjectCount() > 0:
		return
	default:
		fix, terms = "", nil
	}
	for i := range result.Diagnostics {
		if d := &result.Diagnostics[i]; d.Rule == rules.Waiting {
			d.Severity = transform.SeverityError
			fault.SetFix(d, fix, terms...)
		}
	}
}
