package job

import (
	"context"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/flux/lint"
	"github.com/flux-transform/flux-transform/transform"
)

// Lint reports what stock Flux would get wrong in a job's input. It has no output.
func Lint(ctx context.Context, request Request) *Result {
	request.Settings.Relink, request.Settings.ValuesFrom = "", nil
	result := &Result{Settings: request.Settings}
	given := loadOptions(request, &result.Diagnostics)
	options := transform.Options{Variables: given.Variables, Schemas: given.Schemas, Always: given.Always, Limits: given.Limits, Undefined: given.Undefined}
	if options.Undefined != transform.UndefinedEmpty {
		options.Undefined = transform.UndefinedKeep // What is not in Git is no fault.
	}
	walker := newWalker(request, &result.Diagnostics)
	if walker == nil {
		return result
	}
	found := walker.Walk(ctx, options)
	for _, u := range found.Units {
		for _, d := range u.Faults {
			if d.Rule == rules.NotInGit {
				d.Severity = transform.SeverityWarning
			}
			result.Diagnostics = append(result.Diagnostics, d)
		}
		result.Diagnostics = append(result.Diagnostics, lint.Unit(ctx, u)...)
	}
	summarize(request.Settings, found, result)
	if !result.Diagnostics.Failed() && !slices.ContainsFunc(found.Units, func(u *cluster.Unit) bool { return u.Variables.Substitutes }) {
		fix := "pass --recursive and the folder that Flux starts from, or --kustomization-file, or variables"
		if walker.Recursive {
			fix = ""
		}
		result.Diagnostics.Warn(transform.Place{}, rules.NothingToLint, "there are no variables, so Flux substitutes nothing here", fix)
	}
	return result
}
