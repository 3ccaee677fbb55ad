package kustomize

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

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
	generated, err := json.Marshal(top) // JSON is YAML, and is written several times faster.
	v.topText = string(generated)
	if empty, _ := json.Marshal(top.TypeMeta); v.topText == string(empty) {
		// kustomize refuses an empty one, and Flux does not. There is no object to put in this namespace.
		v.topText = "namespace: none"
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

func (v *view) kustomizationIn(dir string) string {
	for _, name := range layout.KustomizationNames() {
		if path := filepath.Join(dir, name); v.hasFile(path) {
			return path
		}
	}
	return ""
}

// scan lists what Flux takes from a folder without a kustomization: its YAML
// files at any depth, and whole each folder that has a kustomization.
func (v *view) scan(dir string) (resources []string) {
	packed, unpacked := v.manifestsIn(dir)
	// Links are kept if the output replaces the artifact, or if the folder has nothing else: leaving them out would prune.
	if v.ReplacesArtifact || len(packed) == 0 {
		packed, unpacked = append(packed, unpacked...), nil
		slices.SortFunc(packed, func(a, b string) int { return slices.Compare(steps(a), steps(b)) })
	}
	for _, path := range unpacked {
		file, _ := v.stat(path) // manifestsIn has seen it.
		v.faults.Warn(fault.In(v.name(path)), rules.NotInArtifact, fmt.Sprintf("this %s, so it is left out, here and by Flux", file.Left), file.Left.Fix())
	}
	for _, path := range packed {
		v.checkReference(layout.Reference{Path: path, Role: layout.Resource}, dir, func() transform.Place { return fault.In(v.name(path)) })
		resources = append(resources, "./"+tree.Shorten(dir, path))
	}
	return resources
}

// manifestsIn returns the manifests below a folder. Unpacked ones are missing from the artifact, though the user has not excluded them.
func (v *view) manifestsIn(dir string) (packed, unpacked []string) {
	names, err := v.request.Source.List(tree.Shorten(v.path("."), dir))
	if err != nil {
		v.faults.Unreadable(v.name(dir), err)
	}
	for _, name := range names {
		path := v.path(name)
		file, err := v.stat(path)
		_, isUnchecked := errors.AsType[*source.SubmoduleError](err)
		isFolder := file.IsDir && file.Left != source.Link
		switch {
		case file.Left.IsChosen(), file.Left == source.OfGit, file.Left == source.ByDefault, file.Left == source.ByGenerator:
		case slices.Contains(v.Omit, file.Path), outdir.IsOwnName(filepath.Base(path)):
		case isFolder && !isUnchecked && v.kustomizationIn(path) == "":
			more, moreUnpacked := v.manifestsIn(path)
			packed, unpacked = append(packed, more...), append(unpacked, moreUnpacked...)
		case file.IsDir && !isFolder:
			v.faults.Warn(fault.In(v.name(path)), rules.NotInArtifact, "this is a symbolic link to a folder, so it is left out, here and by Flux", file.Left.Fix())
		case !isFolder && !v.isManifest(path, name):
		case file.Left != "":
			unpacked = append(unpacked, path)
		default:
			packed = append(packed, path)
		}
	}
	return packed, unpacked
}

// isManifest reports whether Flux takes a file for a manifest. It warns of one that only looks like it.
func (v *view) isManifest(path, name string) bool {
	switch {
	case !layout.IsYAMLName(name) && layout.IsYAMLName(strings.ToLower(name)):
		v.faults.Warn(fault.In(v.name(path)), rules.NotTransformed, "the file is left out, here and by Flux, since its extension is not in lower case",
			"rename it, or list it in a kustomization.yaml")
	case layout.IsYAMLName(name) && source.IsUsuallyLeft(name) && !v.holdsObjects(path):
		v.faults.Warn(fault.In(v.name(path)), rules.NotInArtifact,
			"this is no manifest, and stock Flux fails on it: a pattern of your own has turned its default exclusions off", "list it in .sourceignore or spec.ignore")
	default:
		return layout.IsYAMLName(name)
	}
	return false
}

func (v *view) holdsObjects(path string) bool {
	s, err := v.input(path, &v.faults)
	if err != nil {
		return false
	}
	for root, err := range yamledit.ParseAll(s.text, s.limits) {
		if err != nil || !kube.TypeOf(root).Complete() {
			return false
		}
	}
	return true
}

func steps(path string) []string { return strings.Split(path, string(filepath.Separator)) }
