package build

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/sourceignore"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/outdir"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// generate sets the view's top kustomization: the folder's own or a list of
// its manifests, with the build fields of the Flux Kustomization added.
func (v *view) generate(request Request, patches []*source) error {
	own, err := v.ownKustomization(request.Dir)
	if err != nil {
		return err
	}
	spec, err := v.fluxObject(request, patches)
	if err != nil {
		return err
	}
	if v.faults.Failed() {
		return errReported
	}

	// Flux's generator reads only from a disk, and must see the prepared text.
	scratch, err := os.MkdirTemp("", "flux-transform-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // A leftover in the temporary folder harms no result.
	if err := os.WriteFile(filepath.Join(scratch, layout.KustomizationNames()[0]), own, 0o600); err != nil {
		return err
	}
	generated, _, _, err := fluxkustomize.NewGenerator("", spec).GenerateManifest(scratch)
	if err != nil {
		return err
	}

	// To let a kustomization without resources build, Flux turns origin annotations on. Nobody asked for those.
	var before, after types.Kustomization
	if err := errors.Join(yaml.Unmarshal(own, &before), yaml.Unmarshal(generated, &after)); err != nil {
		return err
	}
	if len(request.Flux.spec().Get("buildMetadata").Items()) == 0 {
		after.BuildMetadata = before.BuildMetadata
	}
	if after.CheckEmpty() != nil {
		after.Namespace = "none" // kustomize refuses a file without any field, and there is no object to put there.
	}
	generated, err = yaml.Marshal(after)
	v.topText = string(generated)
	return err
}

func (v *view) ownKustomization(dir string) ([]byte, error) {
	path := kustomizationIn(dir)
	if path != "" {
		own, err := v.ReadFile(path)
		v.top = path
		return own, err
	}
	v.top = filepath.Join(dir, layout.KustomizationNames()[0])
	resources, err := v.scan(dir)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(types.Kustomization{Resources: resources})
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
		if !isLeftOut && (isBase || !entry.IsDir() && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name))) {
			resources = append(resources, "./"+name)
			v.checkReference(layout.Reference{Path: path, Role: layout.Resource}, dir, fault.In(DisplayName(path)))
		}
		if entry.IsDir() && (isLeftOut || isBase) {
			return fs.SkipDir
		}
		return nil
	})
	return resources, err
}

// fluxObject returns the Flux Kustomization as its generator wants it, with its
// patches prepared and without the components that it may lack.
func (v *view) fluxObject(request Request, patches []*source) (unstructured.Unstructured, error) {
	var object unstructured.Unstructured
	if request.Flux.spec() == nil {
		return object, nil
	}
	// A copy, since the patches are changed.
	document, err := yamledit.Parse(yamledit.Source{Text: "{kind: Kustomization, spec: " + request.Flux.spec().String() + "}"}, yamledit.NoLimits())
	if err != nil {
		return object, err
	}
	spec := document.Root.Get("spec")
	for i, patch := range spec.Get("patches").Items() {
		if text := patch.Get("patch"); text.Is(yamledit.Scalar) {
			text.SetString(v.prepare(patches[i]))
		}
	}
	encoded, err := yaml.YAMLToJSON([]byte(document.Root.String()))
	if err == nil {
		err = object.UnmarshalJSON(encoded)
	}
	if err != nil || spec.Get("components") == nil {
		return object, err
	}

	var components []string
	for _, item := range request.Flux.spec().Get("components").Items() {
		_, missing := os.Stat(filepath.Join(request.Dir, item.Text()))
		if missing == nil || spec.Get("ignoreMissingComponents").Text() != "true" {
			components = append(components, item.Text())
			v.checkReference(layout.Reference{Path: item.Text(), Role: layout.Resource}, request.Dir, request.Flux.Locate(item))
		}
	}
	unstructured.RemoveNestedField(object.Object, "spec", "ignoreMissingComponents")
	return object, unstructured.SetNestedStringSlice(object.Object, components, "spec", "components")
}
