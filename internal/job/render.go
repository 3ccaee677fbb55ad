package job

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/split"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/proof"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/transform"
)

// render transforms files as they are laid out.
type render struct {
	Request
	entries []tree.Entry
	// options are those of the last transform.
	options transform.Options
}

func newRender(request Request, faults *fault.List) *render {
	settings := request.Settings
	if request.Artifact != nil {
		return &render{Request: request, entries: request.Artifact.read(".", settings, faults)}
	}
	entries, unread := tree.Read(settings.Path, tree.Options{
		Include: settings.Include, Exclude: settings.Exclude, Omit: request.omitted(), Limits: settings.Limits, Stdin: request.Stdin,
		GitIgnored: func(folder string) *tree.GitIgnored { return tree.NewGitIgnored(request.Environ, folder) },
	})
	*faults = append(*faults, unread...)
	return &render{Request: request, entries: entries}
}

func (r *render) transform(ctx context.Context, options transform.Options, into *Result) {
	inputs := make([]transform.File, len(r.entries))
	for i, entry := range r.entries {
		inputs[i] = transform.File{Name: entry.Path, Data: entry.Data, Handling: entry.Handling}
	}
	result := fault.Transform(ctx, inputs, vars.WithSeal(options, r.sealsByDefault()))
	into.add(result)
	into.Outputs, r.options = result.Files, options
}

func (r *render) layOut(result *Result) (files []outdir.File) {
	if r.Settings.Split {
		return r.split(result)
	}
	secretFiles := map[string]bool{}
	for _, layer := range r.Settings.Layers {
		for _, file := range layer.Files {
			secretFiles[tree.Resolve(file.Path)] = file.Secret
		}
	}
	for i, output := range result.Outputs {
		isSecretFile := len(secretFiles) > 0 && secretFiles[tree.Resolve(output.Name)]
		if isSecretFile && output.Objects == 0 {
			result.Diagnostics.Warn(fault.In(output.Name), rules.Output, "the file of secret variables lies in the input, and is not copied",
				"keep it outside the input")
			continue
		}
		file := r.entries[i].File
		file.Data, file.Secret = output.Data, file.Secret || output.Secret || isSecretFile
		files = append(files, file)
	}
	checkNotEmpty(r.Settings, "", result.ObjectCount(), &result.Diagnostics)
	return files
}

// split returns one file for each object. It leaves kustomization files out, since they would name files that are gone.
func (r *render) split(result *Result) []outdir.File {
	var manifests []transform.Output
	for _, output := range result.Outputs {
		if output.Managed && layout.IsKustomizationFile(output.Name) {
			result.Diagnostics.Warn(fault.In(output.Name), rules.Output, "--split leaves kustomization files out, with their patches and generators",
				"use %s to apply them", advice.Command("build", "split"))
		} else if output.Objects > 0 {
			manifests = append(manifests, output)
		}
	}
	files := split.Files(manifests, result.Secrets)
	checkNotEmpty(r.Settings, "", len(files), &result.Diagnostics)
	return files
}

func (r *render) prove(ctx context.Context) proof.Outcome {
	if r.Settings.Split { // The output has no kustomization.
		return proof.Outcome{}
	}
	return proof.Render(ctx, r.Workers, r.entries, r.options)
}

func (*build) prove(context.Context) proof.Outcome { return proof.Outcome{} }
