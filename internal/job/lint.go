package job

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/lint"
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
	walker.Saved = loadObjects(request.Settings, &result.Diagnostics)
	found := walker.Walk(ctx, options)
	isFinding := map[string]bool{}
	for _, u := range found.Units {
		faults, findings := lint.Judge(ctx, u)
		result.Diagnostics = append(append(result.Diagnostics, faults...), findings...)
		for _, d := range findings {
			isFinding[d.Error()] = true
		}
	}
	summarize(request.Settings, found, result)
	// A recursive run ends with what it has looked at.
	if !walker.Recursive && !result.Diagnostics.Failed() && !found.Units[0].Variables.Substitutes {
		result.Diagnostics.Warn(transform.Place{}, rules.NothingToLint, "there are no variables, so Flux substitutes nothing here",
			"pass --recursive and the folder that Flux starts from, or --kustomization-file, or variables")
	}
	result.Diagnostics = judge(request.Settings, result.Diagnostics, func(d transform.Diagnostic) bool { return isFinding[d.Error()] })
	return result
}
