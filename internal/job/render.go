package job

import (
	"math"
	"slices"

	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/outdir"
	"github.com/flux-transform/flux-transform/internal/split"
	"github.com/flux-transform/flux-transform/internal/tree"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func (o *Outcome) render(host Host, apply func(*transform.Transformer, []transform.File) *transform.Result) {
	settings := o.Settings
	transformer, err := transform.New(o.options(host))
	if err != nil {
		o.Diagnostics.Error(transform.Place{}, "config", err.Error(), "")
		return
	}
	omit := settings.Omit
	if settings.Output != "" {
		omit = append(slices.Clip(omit), settings.Output)
	}
	entries, faults := tree.Read(settings.Path, tree.Options{
		Include: settings.Include, Exclude: settings.Exclude, Omit: omit, Limits: settings.Limits, Stdin: host.Stdin,
	})
	o.Diagnostics = append(o.Diagnostics, faults...)

	inputs := make([]transform.File, len(entries))
	for i, entry := range entries {
		inputs[i] = entry.File
	}
	result := apply(transformer, inputs)
	switch o.add(result); {
	case o.Diagnostics.Failed():
	case settings.Output == "":
		o.Stream = stream(result.Files)
	case settings.Split:
		o.planSplit(result.Files)
	default:
		o.planTree(entries, result.Files)
	}
}

func stream(outputs []transform.Output) string {
	var streams []string
	for _, output := range outputs {
		if output.Managed {
			streams = append(streams, string(output.Data))
		}
	}
	return yamledit.Join(streams)
}

func (o *Outcome) planTree(entries []tree.Entry, outputs []transform.Output) {
	secretFiles := map[string]bool{}
	for _, layer := range o.Settings.Layers {
		for _, file := range layer.Files {
			secretFiles[tree.Resolve(file.Path)] = file.Secret
		}
	}

	var files []outdir.File
	objects := 0
	for i, output := range outputs {
		isSecretFile := len(secretFiles) > 0 && secretFiles[tree.Resolve(output.Name)]
		if isSecretFile && output.Objects == 0 {
			o.Diagnostics.Warn(fault.In(output.Name), ruleOutput, "the file of secret variables lies in the input, and is not copied",
				"keep it outside the input")
			continue
		}
		objects += output.Objects
		files = append(files, outdir.File{
			Name: entries[i].Output, Data: output.Data, Executable: entries[i].Executable, Secret: output.Secret || isSecretFile,
		})
	}
	o.plan(files, objects)
}

// planSplit keeps only manifests: a kustomization file would name files that are gone.
func (o *Outcome) planSplit(outputs []transform.Output) {
	outputs = slices.DeleteFunc(outputs, func(output transform.Output) bool {
		if output.Managed && layout.IsKustomizationFile(output.Name) {
			o.Diagnostics.Warn(fault.In(output.Name), ruleOutput, "--split leaves kustomization files out, with their patches and generators",
				"use `flux-transform build --split` to apply them")
			return true
		}
		return output.Objects == 0
	})
	files, err := splitObjects(outputs)
	if err != nil {
		o.Diagnostics.Error(fault.In(o.Settings.Output), ruleOutput, "cannot split "+err.Error(), "")
		return
	}
	o.plan(files, len(files))
}

func splitObjects(outputs []transform.Output) ([]outdir.File, error) {
	// The transform has applied the user's limits.
	return split.Files(outputs, yamledit.Limits{Bytes: math.MaxInt, Nodes: math.MaxInt / 2, Depth: math.MaxInt / 2})
}
