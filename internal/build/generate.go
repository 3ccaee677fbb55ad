package build

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/sourceignore"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/outdir"
	"github.com/flux-transform/flux-transform/transform"
)

// Fields returns the fields of a Flux Kustomization's spec that shape its build.
func Fields() []string {
	return []string{
		"patches", "patchesStrategicMerge", "patchesJson6902", "images", "components", "ignoreMissingComponents",
		"targetNamespace", "namePrefix", "nameSuffix", "buildMetadata",
	}
}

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

	// Flux's generator reads only from a disk. If the text is not there as it must be, it gets a copy.
	dir := request.Dir
	if s := v.repository.sources[v.top]; s == nil || !bytes.Equal(s.data, own) {
		if dir, err = os.MkdirTemp("", "flux-transform-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }() // A leftover in the temporary folder harms no result.
		if err := os.WriteFile(filepath.Join(dir, layout.KustomizationNames()[0]), own, 0o600); err != nil {
			return err
		}
	}
	generated, _, _, err := fluxkustomize.NewGenerator("", spec).GenerateManifest(dir)
	if err != nil {
		return err
	}

	v.topText = string(generated)
	if len(request.Flux.spec().Get("buildMetadata").Items()) == 0 && strings.Contains(v.topText, types.OriginAnnotations) {
		return v.restoreBuildMetadata(own)
	}
	return nil
}

// restoreBuildMetadata drops the origin annotations that Flux turns on, only
// so that a kustomization without resources is not refused as empty.
func (v *view) restoreBuildMetadata(own []byte) error {
	var before, after types.Kustomization
	if err := errors.Join(yaml.Unmarshal(own, &before), yaml.Unmarshal([]byte(v.topText), &after)); err != nil {
		return err
	}
	if after.BuildMetadata = before.BuildMetadata; after.CheckEmpty() != nil {
		after.Namespace = "none" // It is not empty then, and there is no object to put there.
	}
	generated, err := yaml.Marshal(after)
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
		switch {
		case isLeftOut:
		case isBase, !entry.IsDir() && isYAMLName(name):
			resources = append(resources, "./"+name)
			v.checkReference(layout.Reference{Path: path, Role: layout.Resource}, dir, func() transform.Place { return fault.In(r.Name(path)) })
		case !entry.IsDir() && isYAMLName(strings.ToLower(name)):
			v.faults.Warn(fault.In(r.Name(path)), "not-transformed", "the file is left out, here and by Flux, since its extension is not in lower case",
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

// fluxObject returns the Flux Kustomization as its generator wants it, with its
// patches prepared and without the components that it may lack.
func (v *view) fluxObject(request Request, patches []*source) (unstructured.Unstructured, error) {
	var object unstructured.Unstructured
	if request.Flux.spec() == nil {
		return object, nil
	}
	spec := request.Flux.spec()
	fields := map[string]json.RawMessage{}
	for _, field := range Fields() {
		if value := spec.Get(field); !value.IsNull() {
			fields[field] = value.JSON()
		}
	}
	encoded, err := json.Marshal(fields)
	if err == nil {
		err = object.UnmarshalJSON([]byte(`{"kind": "Kustomization", "spec": ` + string(encoded) + `}`))
	}
	if err != nil {
		return object, err
	}
	entries, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "patches")
	list, _ := entries.([]any) // The generator reports a field of another type.
	for i, entry := range list {
		if entry, ok := entry.(map[string]any); ok {
			entry["patch"] = v.prepare(patches[i])
		}
	}

	var components []string
	for _, item := range spec.Get("components").Items() {
		_, missing := os.Stat(filepath.Join(request.Dir, item.Text()))
		if missing == nil || spec.Get("ignoreMissingComponents").Text() != "true" {
			components = append(components, item.Text())
			// Flux's generator refuses some spellings of a remote component, and not all.
			reference, place := layout.Reference{Path: item.Text(), Role: layout.Resource}, func() transform.Place { return request.Flux.Locate(item) }
			if isRemote(reference, request.Dir) {
				v.refuseRemote(place())
			}
			v.checkReference(reference, request.Dir, place)
		}
	}
	unstructured.RemoveNestedField(object.Object, "spec", "ignoreMissingComponents")
	return object, unstructured.SetNestedStringSlice(object.Object, components, "spec", "components")
}
