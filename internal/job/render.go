package job

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/internal/output/outdir"
	"github.com/flux-transform/flux-transform/internal/output/split"
	"github.com/flux-transform/flux-transform/transform"
)

func (o *Outcome) render(host Host) {
	settings, options := o.Settings, o.options(host)
	options.OmitChanges = host.OmitsChanges
	entries, faults := tree.Read(settings.Path, tree.Options{
		Include: settings.Include, Exclude: settings.Exclude, Omit: o.omitted(), Limits: settings.Limits, Stdin: host.Stdin, Base: o.base(),
	})
	o.Diagnostics = append(o.Diagnostics, faults...)

	inputs := make([]transform.File, len(entries))
	for i, entry := range entries {
		inputs[i] = entry.File
	}
	o.settle(options, func(options transform.Options) []transform.Output {
		transformer := o.transformer(options, host)
		if transformer == nil {
			return nil
		}
		apply := transformer.Files
		if o.listsImages {
			apply = transformer.ListImages
		}
		result := apply(inputs)
		o.add(result)
		return result.Files
	})
	switch {
	case o.Diagnostics.Failed():
	case o.isStream():
		o.Stream = stream(o.outputs)
	case settings.Split:
		o.planSplit(o.outputs)
	default:
		o.planTree(entries, o.outputs)
	}
}

func stream(outputs []transform.Output) string {
	var streams []string
	for _, output := range outputs {
		if output.Managed {
			streams = append(streams, yamledit.Decode(output.Data))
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
			o.Diagnostics.Warn(fault.In(output.Name), rules.Output, "the file of secret variables lies in the input, and is not copied",
				"keep it outside the input")
			continue
		}
		objects += output.Objects
		files = append(files, outdir.File{
			Name: entries[i].Output, Data: output.Data, Executable: entries[i].Executable, Secret: output.Secret || isSecretFile,
		})
	}
	if o.checkNotEmpty(o.Settings.Output, objects) {
		o.plan(files, nil)
	}
}

// planSplit keeps only manifests: a kustomization file would name files that are gone.
func (o *Outcome) planSplit(outputs []transform.Output) {
	outputs = slices.DeleteFunc(outputs, func(output transform.Output) bool {
		if output.Managed && layout.IsKustomizationFile(output.Name) {
			o.Diagnostics.Warn(fault.In(output.Name), rules.Output, "--split leaves kustomization files out, with their patches and generators",
				"use %s to apply them", advice.Command("build", "split"))
			return true
		}
		return output.Objects == 0
	})
	if files := split.Files(outputs); o.checkNotEmpty(o.Settings.Output, len(files)) {
		o.plan(files, nil)
	}
}
