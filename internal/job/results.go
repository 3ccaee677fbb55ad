package job

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/report"
)

// Objects lists the objects in the output, as far as its files spell them out.
func (r *Result) Objects() []kube.Ref { return manifestsOf(r.Outputs).Refs() }

// ObjectCount counts the objects that the output holds or generates.
func (r *Result) ObjectCount() (count int) {
	for _, output := range r.Outputs {
		count += output.Objects
	}
	return count
}

// Results are the jobs of one call. One fault stops them all.
type Results []*Result

// Failed reports whether any job has an error.
func (all Results) Failed() bool {
	return slices.ContainsFunc(all, func(o *Result) bool { return o.Diagnostics.Failed() })
}

// Write brings the output folders up to date, unless a job has failed. It returns the jobs that it wrote.
func (all Results) Write(ctx context.Context) (written Results) {
	for _, o := range all {
		if all.Failed() {
			break
		}
		if o.Plan != nil {
			if err := o.Plan.Apply(ctx); err != nil {
				o.Diagnostics.Error(fault.In(o.Settings.Output), rules.Output, "cannot write the output: "+err.Error(), "check the permissions and the free space")
				break
			}
		}
		written = append(written, o)
	}
	return written
}

// RequireUpToDate fails each job whose output folder differs.
func (all Results) RequireUpToDate(fix string) {
	for _, o := range all {
		if o.Plan != nil && len(o.Plan.Steps) > 0 {
			o.Diagnostics.Error(fault.In(o.Settings.Output), rules.OutOfDate,
				fmt.Sprintf("the folder is out of date; files that differ: %d", len(o.Plan.Steps)), fix)
		}
	}
}

// Report returns the diagnostics, and to explain also the changes and the images.
func (all Results) Report(explain bool) report.Report {
	var found report.Report
	for _, o := range all {
		found.Diagnostics = append(found.Diagnostics, o.Diagnostics...)
		found.Coverage = report.AddCoverage(found.Coverage, o.Coverage)
		found.Outside = report.SortOutside(append(found.Outside, o.Outside...))
		if explain {
			found.Changes, found.Images = append(found.Changes, o.Changes...), append(found.Images, o.Images...)
		}
	}
	return found
}

// Steps returns the differences from the output folders, with the folder in each name.
func (all Results) Steps() []outdir.Step {
	var steps []outdir.Step
	for _, o := range all {
		if o.Plan != nil {
			steps = append(steps, o.Plan.StepsIn(filepath.ToSlash(o.Settings.Output))...)
		}
	}
	return steps
}

func coverageOf(settings config.Settings, found *walk.Cluster) *report.Coverage {
	coverage := &report.Coverage{Repository: found.Home}
	releases := &report.HelmReleases{}
	if settings.Charts {
		coverage.HelmReleases = releases
	}
	for _, u := range found.Units {
		switch {
		case u.IsRelease() && !settings.Charts:
			if settings.Images.HasMirror() {
				coverage.NotLookedInto++
			}
		case u.Release != nil:
			releases.Rendered++
		case u.IsRelease() && u.Skipped:
			releases.NotFollowed++
		case u.IsRelease():
			releases.Failed++
		case u.Skipped:
			coverage.NotFollowed++
		case u.Built == nil && u.Faults.Failed():
			coverage.Failed++
		case u.Built != nil && (u.Folder != "" || settings.Mode != config.Recursive):
			coverage.KustomizationsBuilt++
		}
	}
	releases.NotRendered = releases.NotFollowed + releases.Failed
	return coverage
}
