package job

import (
	"context"
	"path"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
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

// plan compares files with the output folder. The old files of the folders in keep stay.
func plan(ctx context.Context, request Request, files []outdir.File, keep []string, into *Result) {
	dir := request.Settings.Output
	var err error
	if request.Previous != nil {
		into.Plan, err = outdir.CompareFS(request.Previous, files, keep)
	} else {
		into.Plan, err = outdir.Compare(ctx, tree.Resolve(dir), files, keep)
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
