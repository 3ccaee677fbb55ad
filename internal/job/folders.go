package job

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/output/outdir"
	"github.com/flux-transform/flux-transform/internal/output/split"
	"github.com/flux-transform/flux-transform/transform"
)

// planUnits gives each unit a folder with a kustomization.yaml of its own.
func (o *Outcome) planUnits(units []*cluster.Unit) {
	var files []outdir.File
	var keep []string
	for _, u := range units {
		if u.Skipped {
			keep = o.keepFolder(u.Folder, keep)
			continue
		}
		if !o.checkNotEmpty(path.Join(filepath.ToSlash(o.Settings.Output), u.Folder), u.Output.Objects) {
			continue
		}
		var own []outdir.File
		switch {
		case o.Settings.Split:
			own = split.Files([]transform.Output{u.Output})
		case u.Output.Objects > 0:
			own = []outdir.File{{Name: "manifests.yaml", Data: u.Output.Data}}
		}
		isSecret := u.MayHoldSecret()
		for _, file := range append(own, kustomizationOf(own)) {
			file.Name, file.Secret = path.Join(u.Folder, file.Name), isSecret
			files = append(files, file)
		}
	}
	// A folder that is built now has only the files that it is built with.
	keep = slices.DeleteFunc(keep, func(folder string) bool {
		return slices.ContainsFunc(units, func(u *cluster.Unit) bool { return u.Folder == folder && !u.Skipped })
	})
	if !o.Diagnostics.Failed() {
		o.plan(files, keep)
	}
}

func kustomizationOf(files []outdir.File) outdir.File {
	var text strings.Builder
	text.WriteString("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:")
	for _, file := range files {
		text.WriteString("\n- " + file.Name)
	}
	if len(files) == 0 {
		text.WriteString(" []")
	}
	return outdir.File{Name: "kustomization.yaml", Data: []byte(text.String() + "\n")}
}

// keepFolder adds a skipped Kustomization's folder, and those of the Kustomizations in its old output.
func (o *Outcome) keepFolder(folder string, keep []string) []string {
	if slices.Contains(keep, folder) {
		return keep
	}
	keep = append(keep, folder)
	old := o.previous
	if old == nil {
		old = os.DirFS(o.Settings.Output)
	}
	names, _ := fs.Glob(old, folder+"/*.yaml") // The pattern is valid, since the folder is made of object names.
	for _, name := range names {
		data, _ := fs.ReadFile(old, name) // What cannot be read has no children to keep.
		for _, child := range cluster.Children(string(data)) {
			keep = o.keepFolder(child, keep)
		}
	}
	return keep
}
