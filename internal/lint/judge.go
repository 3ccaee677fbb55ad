package lint

import (
	"cmp"
	"context"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

// Judge returns all that lint has to say of a unit. The findings are what a user may accept;
// the faults are those that keep the unit from being checked.
func Judge(ctx context.Context, unit *walk.Unit) (faults, findings fault.List) {
	for _, d := range unit.Faults {
		switch {
		case d.Rule == rules.NotInGit:
			d.Severity, d.Rule = transform.SeverityWarning, rules.Skipped
		case d.Rule == rules.RemoteBase && d.Advice != nil && unit.Folder != "":
			d.Severity, d.Rule, d.Message = transform.SeverityWarning, rules.Skipped, unit.Folder+" is skipped, since this is not at hand"
			unit.Skipped = true
		case d.Rule == rules.NotInArtifact, d.Rule == rules.SameName:
			d.Severity = transform.SeverityError
			findings = append(findings, d)
			continue
		}
		faults = append(faults, d)
	}
	findings = append(findings, Unit(ctx, unit)...)
	findings = append(findings, inTemplates(unit)...)
	names := map[string]string{}
	for i := range unit.Names {
		names[kube.Name(unit.Built.Objects[i])] = unit.NameOf(i)
	}
	for i, d := range findings {
		findings[i].Object = cmp.Or(names[d.Object], d.Object)
	}
	return faults, findings
}
