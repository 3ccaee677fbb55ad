package job

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func stream(outputs []transform.Output) string {
	var streams []string
	for _, output := range outputs {
		if output.Managed {
			streams = append(streams, yamledit.Decode(output.Data))
		}
	}
	return yamledit.Join(streams)
}

// checkNotEmpty adds a fault for a folder of the output that would have no object.
func checkNotEmpty(settings config.Settings, folder string, objects int, faults *fault.List) {
	if objects == 0 && !settings.AllowEmpty {
		faults.Error(fault.In(path.Join(filepath.ToSlash(settings.Output), folder)), rules.EmptyOutput,
			"the output holds no Kubernetes object, so Flux would prune everything",
			"check the input paths, or %s if that is what you want", advice.Pass("allow-empty", ""))
	}
}

// plan compares files with the output folder.
func plan(ctx context.Context, request Request, files []outdir.File, into *Result) {
	dir := request.Settings.Output
	var err error
	if request.Previous != nil {
		into.Plan, err = outdir.CompareFS(request.Previous, files, into.keep)
	} else {
		into.Plan, err = outdir.Compare(ctx, tree.Resolve(dir), files, into.keep)
	}
	if err != nil {
		into.Diagnostics.Error(fault.In(dir), rules.Output, err.Error(), "")
		return
	}
	for _, step := range into.Plan.Steps {
		if step.ReplacesForeign {
			into.Diagnostics.Warn(fault.In(filepath.Join(dir, step.ShownName())), rules.Output,
				"no earlier run wrote this file, and the output replaces it", "keep your own files under other names, or outside the output folder")
		}
	}
}

const secretFix = "leave secret variables to Flux: give them no value here, and set undefined: keep; encrypt a Secret that is in Git with SOPS"

// RefuseSecrets fails each job that would write the value of a secret variable, or one of the others, and drops its plan. It
// guards output that goes into Git.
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
