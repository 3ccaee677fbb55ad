package kustomize

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/internal/output/outdir"
	"github.com/flux-transform/flux-transform/transform"
)

// typeLines is the length of a kustomization that has only its apiVersion and kind.
const typeLines = 2

// generate sets the view's top kustomization: the folder's own or a list of
// its manifests, with the build fields of the Flux Kustomization added.
func (v *view) generate(request Request, patches []*source) error {
	top := types.Kustomization{TypeMeta: types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind}}
	if err := v.readTop(request.Dir, &top); err != nil {
		return err
	}
	if v.addFields(&top, request, patches); v.faults.Failed() {
		return errReported
	}
	generated, err := yaml.Marshal(top)
	if v.topText = string(generated); strings.Count(v.topText, "\n") == typeLines {
		// kustomize refuses an empty one, and Flux does not. There is no object to put in this namespace.
		v.topText += "namespace: none\n"
	}
	return err
}

// readTop passes over the fields that kustomize does not know, as Flux does.
func (v *view) readTop(dir string, top *types.Kustomization) (err error) {
	path := kustomizationIn(dir)
	if path == "" {
		v.top = filepath.Join(dir, layout.KustomizationNames()[0])
		top.Resources, err = v.scan(dir)
		return err
	}
	own, err := v.ReadFile(path)
	if v.top = path; err != nil {
		return err
	}
	return yaml.Unmarshal(own, top)
}

func kustomizationIn(dir string) string {
	for _, name := range layout.KustomizationNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// scan lists what Flux takes from a folder without a kustomization: its YAML
// files at any depth, and whole each folder that has a kustomization.
func (v *view) scan(dir string) ([]string, error) {
	r, byDefault := v.repository, sourceignore.NewDefaultMatcher(nil, nil)
	var resources []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err != nil || name == "." {
			return err
		}
		isLeftOut := r.isOmitted(path) || r.isIgnored(path, entry.IsDir()) || outdir.IsOwnName(entry.Name()) ||
			byDefault.Match(strings.Split(name, "/"), entry.IsDir())
		isBase := entry.IsDir() && kustomizationIn(path) != ""
		switch {
		case isLeftOut:
		case isBase, !entry.IsDir() && isYAMLName(name):
			resources = append(resources, "./"+name)
			v.checkReference(layout.Reference{Path: path, Role: layout.Resource}, dir, func() transform.Place { return fault.In(r.Name(path)) })
		case !entry.IsDir() && isYAMLName(strings.ToLower(name)):
			v.faults.Warn(fault.In(r.Name(path)), rules.NotTransformed, "the file is left out, here and by Flux, since its extension is not in lower case",
				"rename it, or list it in a kustomization.yaml")
		}
		if entry.IsDir() && (isLeftOut || isBase) {
			return fs.SkipDir
		}
		return nil
	})
	return resources, err
}

func isYAMLName(name string) bool {
	return filepath.Ext(name) == ".yaml" || filepath.Ext(name) == ".yml"
}
