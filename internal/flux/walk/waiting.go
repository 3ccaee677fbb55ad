package walk

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	// waitingSuffix ends the name of the source that a waiting release points at.
	waitingSuffix = "-waits-for-flux-transform"
	// waitingKey is the annotation of such a release, whose status may not show that name.
	waitingKey = "flux-transform.dev/waiting"
)

// mustWait reports whether the sidecar has no rewrite for v's release, since its chart is late, missing, broken or denied.
func (v *view) mustWait() bool {
	return v.canWait && (v.Faults.Failed() || slices.ContainsFunc(v.Faults, func(d transform.Diagnostic) bool { return d.Rule == rules.WaitingForChart }))
}

// wait points a release at a source that does not exist. helm-controller then leaves its workloads alone, and
// still uninstalls it if it is deleted. Its errors become warnings, since they must not hold up other objects.
func (v *view) wait(text string) {
	for i, d := range v.Faults {
		if d.Severity == transform.SeverityError {
			v.Faults[i].Severity, v.Faults[i].Rule, v.Faults[i].Object = transform.SeverityWarning, rules.UnusableChart, v.Object.Place().Object
			v.Faults[i].Message = "it is not installed or upgraded: " + d.Message
		}
	}
	release := yamledit.FirstRoot(text)
	spec, name := release.Get("spec"), v.Object.key.Name+waitingSuffix
	switch {
	case !spec.Get("chartRef").IsNull():
		spec.Add([]string{"chartRef", "name"}, name)
	case hasInlineSource(spec):
		spec.Get("chart").Remove()
		spec.Add([]string{"chartRef", "kind"}, ociKind.Kind)
		spec.Add([]string{"chartRef", "name"}, name)
	default:
		spec.Add([]string{"chart", "spec", "sourceRef", "name"}, name)
	}
	release.Add([]string{"metadata", "annotations", waitingKey}, "the status of the SourceTransform says why")
	v.Release, v.Result, v.changed = nil, &transform.Result{}, documentOf(release)
}
