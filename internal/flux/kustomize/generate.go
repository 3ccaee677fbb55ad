package kustomize

import (
	"context"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/layout"
)

// typeLines is the length of a kustomization that has only its apiVersion and kind.
const typeLines = 2

// generate sets the view's top kustomization: the folder's own or a list of
// its manifests, with the build fields of the Flux Kustomization added.
func (v *view) generate(ctx context.Context, dir string) error {
	top := types.Kustomization{TypeMeta: types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind}}
	if err := v.readTop(ctx, dir, &top); err != nil {
		return err
	}
	v.addFields(&top, dir)
	if v.faults.Failed() {
		return errReported
	}
	generated, err := yaml.Marshal(top)
	v.topText = string(generated)
	if strings.Count(v.topText, "\n") == typeLines {
		// kustomize refuses an empty one, and Flux does not. There is no object to put in this namespace.
		v.topText += "namespace: none\n"
	}
	return err
}

// readTop reads the folder's kustomization, or lists its manifests if it has none. It ignores the fields that kustomize does not know, as Flux does.
func (v *view) readTop(ctx context.Context, dir string, top *types.Kustomization) error {
	path := v.kustomizationIn(dir)
	if path == "" {
		v.top = filepath.Join(dir, layout.KustomizationNames()[0])
		top.Resources = v.scan(dir)
		return nil
	}
	own, err := v.readFile(ctx, path)
	v.top = path
	if err != nil {
		return err
	}
	return yaml.Unmarshal(own, top)
}
