package job

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/secret"
)

const secretFix = "leave secret variables to Flux: give them no value here, and set undefined: keep; encrypt a Secret that is in Git with SOPS"

// RefuseSecrets is for output that goes into Git. It fails each job that would
// write a secret variable's value, or one of the others, and drops its plan.
func (all Results) RefuseSecrets(others secret.Values) {
	for _, o := range all {
		if o.Plan == nil {
			continue
		}
		var files []outdir.File
		for _, file := range o.Plan.Files {
			if file.Secret || others.In(string(file.Data)) {
				files = append(files, file)
			}
		}
		if files != nil {
			o.Diagnostics, o.Plan = slices.Concat(o.Diagnostics, secretFaults(o, files)), nil
		}
	}
}

// secretFaults points at the placeholders, or without any at the files.
func secretFaults(o *Result, files []outdir.File) fault.List {
	var faults fault.List
	for _, change := range o.Changes {
		if change.Secret && len(change.Variables) > 0 {
			faults.Error(change.Place, rules.SecretInOutput, "a secret value would be committed, by way of "+strings.Join(change.Variables, ", "), secretFix)
		}
	}
	if faults != nil {
		return faults.WithoutRepeats()
	}
	for _, file := range files {
		file.Secret = true
		faults.Error(fault.In(filepath.Join(o.Settings.Output, file.ShownName())), rules.SecretInOutput, "a secret value would be committed here", secretFix)
	}
	return faults.WithoutRepeats()
}
