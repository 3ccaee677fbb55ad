package job

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/accept"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/transform"
)

// judge leaves out the diagnostics that the user accepts, and makes errors of those that the user will not have.
// Only a warning can be accepted, or an error for which isFinding, if set, is true.
func judge(settings config.Settings, diagnostics fault.List, isFinding func(transform.Diagnostic) bool) fault.List {
	accepted := accept.New(settings.Ignore)
	diagnostics = slices.DeleteFunc(diagnostics, func(d transform.Diagnostic) bool {
		return (d.Severity == transform.SeverityWarning || isFinding != nil && isFinding(d)) && accepted.Has(d)
	})
	for i, d := range diagnostics {
		if settings.StrictCoverage && d.Rule == rules.Skipped {
			diagnostics[i].Severity = transform.SeverityError
		}
	}
	return diagnostics
}
