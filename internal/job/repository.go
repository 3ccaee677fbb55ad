package job

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/input/tree"
)

// locateBuild returns the root and the folder to build, as absolute paths.
func locateBuild(settings config.Settings, file *cluster.File) (root, dir string) {
	isFolder := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	if len(settings.Path) == 0 { // The Kustomization's own path counts.
		root = tree.Resolve(cmp.Or(settings.Root, tree.GitRoot(settings.KustomizationFile), "."))
		return root, filepath.Join(root, file.Path())
	}
	dir = settings.Path[0]
	if _, err := os.Stat(dir); err != nil && !filepath.IsAbs(dir) {
		dir = filepath.Join(settings.Root, dir)
	}
	dir = tree.Resolve(dir)
	root = cmp.Or(settings.Root, tree.GitRoot(dir), ".")
	if settings.Root == "" && !tree.Within(tree.Resolve(root), dir) && isFolder(dir) {
		root = dir
	}
	// With a Kustomization, the folder may be the top of its source.
	if file != nil && isFolder(filepath.Join(dir, file.Path())) {
		dir = filepath.Join(dir, file.Path())
	}
	return tree.Resolve(root), dir
}

func (o *Outcome) open(root string) *kustomize.Repository {
	omit := o.omitted()
	for _, layer := range o.Settings.Layers {
		for _, file := range layer.Files {
			if !holdsManifest(file.Path) {
				omit = append(omit, file.Path)
			}
		}
	}
	repository, err := kustomize.Open(root, kustomize.Options{
		AllowRemote: o.Settings.AllowRemoteBases, Omit: omit, Output: o.Settings.Output, Base: o.base(), Limits: o.Settings.Limits,
	})
	if err != nil {
		o.Diagnostics.Unreadable(tree.Shorten(tree.Resolve("."), root), err)
	}
	return repository
}

// holdsManifest tells a ConfigMap of variables, which may be a resource too, from a flat map.
func holdsManifest(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := os.ReadFile(name) // Loading the variables has reported a file that cannot be read.
	return slices.ContainsFunc(yamledit.Roots(yamledit.Decode(data), yamledit.DefaultLimits()), func(root *yamledit.Node) bool {
		return kube.TypeOf(root).Complete()
	})
}
