package job

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/flux/lint"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/transform"
)

// Lint reports what stock Flux would get wrong in a job's input. It has no output.
func Lint(settings config.Settings, host Host) *Outcome {
	settings.Relink, settings.ValuesFrom = "", nil
	o := &Outcome{Settings: settings}
	given := o.options(host)
	options := transform.Options{Variables: given.Variables, Schemas: given.Schemas, Always: given.Always, Limits: given.Limits, Undefined: given.Undefined}
	if options.Undefined != transform.UndefinedEmpty {
		options.Undefined = transform.UndefinedKeep // What is not in Git is no fault.
	}

	buildUnits := o.builder(host)
	if buildUnits == nil {
		return o
	}
	units := buildUnits(options)
	for _, u := range units {
		for _, d := range u.Faults {
			if d.Rule == rules.NotInGit {
				d.Severity = transform.SeverityWarning
			}
			o.Diagnostics = append(o.Diagnostics, d)
		}
		o.Diagnostics = append(o.Diagnostics, lint.Unit(u)...)
	}
	if !o.Diagnostics.Failed() && !slices.ContainsFunc(units, func(u *cluster.Unit) bool { return u.Variables.Substitutes }) {
		fix := "pass --recursive and the folder that Flux starts from, or --kustomization-file, or variables"
		if settings.Mode == config.Recursive {
			fix = ""
		}
		o.Diagnostics.Warn(transform.Place{}, rules.NothingToLint, "there are no variables, so Flux substitutes nothing here", fix)
	}
	o.Diagnostics = o.Diagnostics.WithoutRepeats()
	return o
}
