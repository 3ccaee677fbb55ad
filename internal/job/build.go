package job

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/split"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/lint/postbuild"
	"github.com/flux-transform/flux-transform/transform"
)

// build runs kustomize, and transforms what it makes.
type build struct {
	Request
	walker *walk.Walker
}

func (b *build) transform(ctx context.Context, options transform.Options, into *Result) {
	b.walker.Saved, b.walker.Previous = hooks.Of(&options).Live.Saved, b.previous()
	if b.walker.Charts != nil { // A strict listing first tries the build, which does not follow them.
		b.walker.Charts.BuildsKustomizations = b.Purpose == Compare || b.Purpose >= List && options.ListImages
	}
	found := b.walker.Walk(ctx, options)
	into.Units, into.Outputs, into.keep = found.Units, nil, found.Kept
	for _, u := range found.Units {
		into.Diagnostics = append(append(into.Diagnostics, u.Faults...), checkLeftToFlux(ctx, u)...)
		if u.Result != nil {
			into.add(u.Result)
		}
		into.Outputs = append(into.Outputs, u.Output)
	}
	Summarize(b.Settings, found, into)
}

// checkLeftToFlux reports each value that a relink leaves to Flux unasked, and that Flux would get wrong.
func checkLeftToFlux(ctx context.Context, u *walk.Unit) (faults fault.List) {
	if u.Variables.AsInGit == nil {
		return nil
	}
	isLeft := func(name string) bool { _, isSettled := u.Variables.Values[name]; return !isSettled }
	for _, d := range postbuild.Differences(ctx, u.Variables.AsInGit) {
		isSettled := slices.ContainsFunc(u.Variables.AsInGit.Result.Changes, func(change transform.Change) bool {
			return change.Object == d.Object && change.Field == d.Field && !slices.ContainsFunc(change.Variables, isLeft)
		})
		if (d.Rule == rules.FluxChangesValue || d.Rule == rules.FluxFails) && !isSettled {
			faults.Error(d.Place, rules.NotInGit, "the value is left to Flux, since an object outside Git may override it, but "+d.Message,
				"list that object first in substituteFrom, set the variable in substitute, or pass its value with %s", advice.Option("var", ""))
		}
	}
	return faults
}

// Summarize adds a walk's coverage to a result, and the faults that belong to none of its units.
func Summarize(settings config.Settings, found *walk.Cluster, into *Result) {
	if settings.Mode == config.Recursive || settings.Charts {
		into.Coverage = coverageOf(settings, found)
	}
	into.Diagnostics = append(into.Diagnostics, found.Faults...).WithoutRepeats()
}

// layOut gives each unit a folder with a kustomization.yaml of its own.
func (b *build) layOut(result *Result) (files []outdir.File) {
	for _, u := range result.Units {
		if u.IsKustomization() && !u.Skipped {
			checkNotEmpty(b.Settings, u.Folder, u.Output.Objects, &result.Diagnostics)
			files = append(files, filesOf(u, b.Settings.Split)...)
		}
	}
	return files
}

// previous returns the folder that the output will replace, or nil. A comparison replaces none.
func (b *build) previous() fs.FS {
	switch {
	case b.Settings.Output == "", b.Purpose == Compare:
		return nil
	case b.Previous != nil:
		return b.Previous
	default:
		return os.DirFS(b.Settings.Output)
	}
}

// filesOf returns the files of a unit's folder.
func filesOf(u *walk.Unit, splits bool) (files []outdir.File) {
	switch {
	case splits:
		files = split.Files([]transform.Output{u.Output}, u.Secrets)
	case u.Output.Objects > 0:
		files = []outdir.File{{Name: "manifests.yaml", Data: u.Output.Data}}
	}
	var list strings.Builder
	for _, file := range files {
		list.WriteString("\n- " + file.Name)
	}
	text := "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:" + cmp.Or(list.String(), " []") + "\n"
	files = append(files, outdir.File{Name: "kustomization.yaml", Data: []byte(text)})
	for i := range files {
		files[i].Name, files[i].Secret = path.Join(u.Folder, files[i].Name), u.Output.Secret
	}
	return files
}
