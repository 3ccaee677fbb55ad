package migrate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const sidecarName = "flux-transform"

// fluxNames are those of the Deployments and the charts that bring Flux.
var fluxNames = []string{"kustomize-controller", "flux2", "flux2-sync", "flux-operator", "flux-instance"}

// InObjects returns an obstacle if one of some objects installs Flux or the sidecar, or else nil.
func InObjects(objects []*yamledit.Node) *Obstacle {
	for _, object := range objects {
		if installed := installs(object); installed != "" {
			return &Obstacle{Why: "it installs " + installed + " (" + kube.Name(object) + "), and a broken sidecar could then not be mended through Git"}
		}
	}
	return nil
}

const theSidecar = "the sidecar"

// installs returns "Flux", theSidecar or "".
func installs(object *yamledit.Node) string {
	spec, name := object.Get("spec"), object.Get("metadata", "name").Text()
	var names []string
	switch kube.TypeOf(object).Kind {
	case "FluxInstance":
		return "Flux"
	case "ResourceSet":
		found := ""
		for _, resource := range spec.Get("resources").Items() {
			found = cmp.Or(found, installs(resource))
		}
		return found
	case kube.CRDKind:
		names = []string{strings.TrimSuffix(spec.Get("group").Text(), ".dev")}
	case "Deployment":
		names = []string{name}
		for _, container := range spec.Get("template", "spec", "containers").Items() {
			repository, _, _ := strings.Cut(path.Base(container.Get("image").Text()), ":")
			names = append(names, repository)
		}
	case "HelmRelease":
		names = []string{path.Base(spec.Get("chart", "spec", "chart").Text()), spec.Get("chartRef", "name").Text()}
	case "OCIRepository":
		names = []string{path.Base(spec.Get("url").Text())}
	}
	switch {
	case slices.Contains(names, sidecarName):
		return theSidecar
	case slices.ContainsFunc(names, func(name string) bool { return slices.Contains(fluxNames, name) }):
		return "Flux"
	default:
		return ""
	}
}
