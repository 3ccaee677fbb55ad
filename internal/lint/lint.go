// Package lint is the lint command: it walks a cluster, and reports what stock Flux would get wrong there.
package lint

import (
	"cmp"
	"context"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/lint/postbuild"
	"github.com/flux-transform/flux-transform/transform"
)

// Run reports what stock Flux would get wrong in a job's input. It has no output.
func Run(ctx context.Context, request job.Request) *job.Result {
	request.Settings.Relink, request.Settings.ValuesFrom = "", nil
	result := &job.Result{Settings: request.Settings}
	given := job.LoadOptions(request, &result.Diagnostics)
	options := transform.Options{Variables: given.Variables, Schemas: given.Schemas, Always: given.Always, Limits: given.Limits, Undefined: given.Undefined}
	if options.Undefined != transform.UndefinedEmpty {
		options.Undefined = transform.UndefinedKeep // What is not in Git is no fault.
	}
	walker := job.NewWalker(request, &result.Diagnostics)
	if walker == nil {
		return result
	}
	walker.Saved = job.LoadObjects(request.Settings, &result.Diagnostics)
	walker.Builder.TakesEncryptedEnv = true
	if walker.Charts != nil {
		walker.Charts.Keeps, walker.Charts.BuildsKustomizations = relocate.PlainObjects, true
	}
	found := walker.Walk(ctx, options)
	isFinding := map[string]bool{}
	for _, u := range found.Units {
		faults, findings := judge(ctx, u)
		result.Diagnostics = append(append(result.Diagnostics, faults...), findings...)
		for _, d := range findings {
			isFinding[d.Error()] = true
		}
	}
	job.Summarize(request.Settings, found, result)
	// A recursive run ends with what it has looked at.
	if !walker.Recursive && !result.Diagnostics.Failed() && !found.Units[0].Variables.Substitutes {
		result.Diagnostics.Warn(transform.Place{}, rules.NothingToLint, "there are no variables, so Flux substitutes nothing here",
			"pass --recursive and the folder that Flux starts from, or --kustomization-file, or variables")
	}
	result.Diagnostics = request.Settings.Judge(result.Diagnostics, func(d transform.Diagnostic) bool { return isFinding[d.Error()] })
	return result
}

// judge returns the findings of a unit, which a user may accept, and the faults that keep it from being checked.
func judge(ctx context.Context, unit *walk.Unit) (faults, findings fault.List) {
	for _, d := range unit.Faults {
		switch {
		case d.Rule == rules.NotInGit:
			d.Severity, d.Rule = transform.SeverityWarning, rules.Skipped
		case d.Rule == rules.RemoteBase && advice.Of(&d) != nil && unit.Folder != "":
			d.Severity, d.Rule, d.Message = transform.SeverityWarning, rules.Skipped, unit.Folder+" is skipped, since this remote base is not fetched"
		case d.Rule == rules.NotInArtifact, d.Rule == rules.SameName, d.Rule == rules.DuplicateKey && d.Severity == transform.SeverityError:
			d.Severity = transform.SeverityError
			findings = append(findings, d)
			continue
		}
		faults = append(faults, d)
	}
	findings = slices.Concat(findings, postbuild.InKustomization(unit), postbuild.Findings(ctx, unit), postbuild.InTemplates(unit), postbuild.InRender(unit))
	names := map[string]string{}
	for i := range unit.Names {
		names[kube.Name(unit.Built.Objects[i])] = unit.NameOf(i)
	}
	for i, d := range findings {
		findings[i].Object = cmp.Or(names[d.Object], d.Object)
	}
	return faults, findings
}
