package kustomize

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/secret"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Request is one build.
type Request struct {
	// Dir is the folder to build.
	Dir string
	// Flux, if set, adds the build fields of a Flux Kustomization.
	Flux *Flux
	// Substitutes is set if the quotes around placeholders will matter.
	Substitutes bool
	// Secrets are kept out of kustomize's messages.
	Secrets secret.Values
}

// Flux is a Flux Kustomization.
type Flux struct {
	Object *yamledit.Node
	// Locate returns where a node of Object was written; for a block scalar, where its text starts.
	Locate func(*yamledit.Node) transform.Place
}

func (f *Flux) spec() *yamledit.Node {
	if f == nil {
		return nil
	}
	return f.Object.Get("spec")
}

// Build runs kustomize. It returns nil if there is an error among the faults.
func (r *Repository) Build(request Request) (*Built, fault.List) {
	v := r.newView(nil)
	place := sync.OnceValue(func() transform.Place {
		if path := request.Flux.spec().Get("path"); path != nil {
			return request.Flux.Locate(path)
		}
		return fault.In(r.Name(request.Dir))
	})
	if !v.checkPath(request.Dir, place) {
		return nil, v.faults
	}
	if info, err := os.Stat(request.Dir); err == nil && !info.IsDir() {
		v.faults.Error(place(), rules.BuildPath, r.Name(request.Dir)+" is a file, and a build takes a folder", "name its folder, or use %s", advice.Command("render", ""))
		return nil, v.faults
	}
	request.Dir = r.resolve(request.Dir)

	patches := r.patchesOf(request.Flux)
	objects, err := v.run(request, patches)
	if err != nil {
		v.explain(err, request, place())
		return nil, v.faults
	}
	built := &Built{Objects: objects, sources: v.sources, fallback: place, origins: map[*yamledit.Node]origin{}, rivals: map[string]*rivals{}}
	if request.Substitutes {
		built.trace(func(m *marks) []*yamledit.Node {
			marked, _ := r.newView(m).run(request, patches) // Without marks, the likeliest source is taken.
			return marked
		}, &v.faults)
	}
	return built, v.faults
}

// patchesOf returns a source for each entry of spec.patches.
func (r *Repository) patchesOf(flux *Flux) []*source {
	var patches []*source
	for _, patch := range flux.spec().Get("patches").Items() {
		text := cmp.Or(patch.Get("patch"), patch)
		s := newSource("", []byte(text.Text()), tree.DocumentLimits(r.options.Limits))
		s.start = sync.OnceValue(func() transform.Place { return flux.Locate(text) })
		patches = append(patches, s)
	}
	return patches
}

func (v *view) run(request Request, patches []*source) ([]*yamledit.Node, error) {
	if err := v.generate(request, patches); err != nil {
		return nil, err
	}
	resources, err := v.kustomize(request.Dir)
	if err == nil && v.faults.Failed() {
		err = errReported
	}
	if err != nil {
		return nil, err
	}
	objects := make([]*yamledit.Node, resources.Size())
	for i, resource := range resources.Resources() {
		if objects[i], err = asFluxReads(resource); err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
	}
	return objects, nil
}

// kustomize keeps its OpenAPI schema in a global.
var kustomizeLock sync.Mutex

// kustomize spares a build the reload of the schema that Flux makes for each.
// It takes longer than a build, and is needed only around a custom schema.
func (v *view) kustomize(dir string) (resmap.ResMap, error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	resources, err := v.kustomizeOnce(dir)
	if !v.hasOpenAPI {
		return resources, err
	}
	defer openapi.ResetOpenAPI()
	openapi.ResetOpenAPI()
	openapi.Schema() // Once the built-in schema is loaded, a custom one adds to it.
	return v.kustomizeOnce(dir)
}

// kustomizeOnce has the options of Flux's Build.
func (v *view) kustomizeOnce(dir string) (resources resmap.ResMap, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	return krusty.MakeKustomizer(options).Run(v, dir)
}
