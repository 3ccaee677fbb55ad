package job

import (
	"errors"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Artifact is the input of a SourceTransform.
type Artifact struct {
	// Root is the folder that diagnostics name files from.
	Root string
	// Files has the source's files.
	Files *source.Source
	// Build, if set, has the path and the build fields of a Flux Kustomization's spec.
	Build *yamledit.Node
	// Cluster gives live values and schemas. Without it, they come from the output and from Settings.Objects.
	Cluster live.Cluster
	// Charts has the charts of releases. Settings.Charts needs it.
	Charts walk.Outside
}

// read returns the files at or below a name.
func (a *Artifact) read(name string, settings config.Settings, faults *fault.List) (entries []tree.Entry) {
	base, bytes := tree.Resolve(a.Root), 0
	for file, err := range a.Files.Files(name) {
		if submodule, ok := errors.AsType[*source.SubmoduleError](err); ok {
			tree.NotCheckedOut(faults, transform.Place{}, tree.Shorten(base, submodule.Path))
			continue
		}
		if slices.ContainsFunc(strings.Split(file.Name, "/"), outdir.IsOwnName) {
			continue
		}
		bytes += file.Size
		if tooLarge := settings.Limits.Check(file.Name, file.Size, len(entries)+1, bytes); tooLarge != nil {
			*faults = append(*faults, tooLarge...)
			return nil
		}
		if err == nil {
			file.Data, err = file.Read()
		}
		if err != nil {
			faults.Unreadable(file.Name, err)
			continue
		}
		handling := tree.Handling(settings.Include, settings.Exclude, file.Name, file.Name)
		if file.Name == name {
			handling = transform.Force
		}
		entries = append(entries, tree.Entry{File: file.File, Path: file.Name, Handling: handling})
	}
	return entries
}
