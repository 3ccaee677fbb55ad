package proof

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// fluxTargets returns those Flux Kustomizations of a file or a build that add an edit to a folder of the tree.
// list returns all of them as they are in a version.
func (p *prover) fluxTargets(file string, list func(version) []*kustomize.Flux) (targets []*target) {
	list = perVersion(list)
	for i, flux := range list(original) {
		spec := flux.Object.Get("spec")
		dir, isHere := p.folders()[source.Clean(spec.Get("path").Text())]
		t := p.newTarget(file, dir, spec)
		if !isHere || spec.Get("sourceRef") == nil || editsOf(p.reach(t)) == nil {
			continue
		}
		t.uses, t.isForeign = append(t.uses, dir), p.sources().isForeign(spec.Get("sourceRef"))
		t.flux = func(v version) *kustomize.Flux {
			if i >= len(list(v)) {
				return nil
			}
			return list(v)[i]
		}
		targets = append(targets, t)
	}
	return targets
}

func fluxKustomizations(objects []*yamledit.Node, locate func(*yamledit.Node) transform.Place) (found []*kustomize.Flux) {
	for _, object := range objects {
		if kube.TypeOf(object).IsFluxKustomization() {
			found = append(found, &kustomize.Flux{Object: object, Locate: locate})
		}
	}
	return found
}

// objectsOfGroup returns the objects in those documents of a file that mention an API group.
func (p *prover) objectsOfGroup(group string, data []byte) (objects []*yamledit.Node) {
	for _, document := range yamledit.Split(yamledit.Decode(data)) {
		if !strings.Contains(document.Text, group+"/v") {
			continue
		}
		if parsed, err := yamledit.Parse(document, p.limits); err == nil {
			objects = append(objects, kube.Objects(parsed.Root)...)
		}
	}
	return objects
}

// indexFolders returns the folder that each spec.path would mean. The top of the
// repository is not known, so that is the highest folder whose path ends in it.
func (p *prover) indexFolders() map[string]string {
	folders := map[string]string{}
	for _, entry := range p.entries {
		if entry.Handling == transform.Force { // A file that was named by itself brings no folder.
			continue
		}
		folders["."] = "."
		for name, read := entry.Name, "/"+filepath.ToSlash(entry.Path); name != "."; {
			name, read = path.Dir(name), path.Dir(read)
			for _, suffix, _ := strings.Cut(read, "/"); suffix != ""; _, suffix, _ = strings.Cut(suffix, "/") {
				if known, ok := folders[suffix]; !ok || len(name) < len(known) {
					folders[suffix] = name
				}
			}
		}
	}
	return folders
}

// signature is equal for Flux Kustomizations that do the same to the images of one folder, both before and after render.
func (t *target) signature() string {
	parts := []string{t.dir}
	for _, v := range []version{original, rendered} {
		if flux := t.flux(v); flux != nil {
			for _, field := range []string{"images", "patches", "components"} {
				parts = append(parts, string(flux.Object.Get("spec", field).Sorted().JSON()))
			}
		}
	}
	return strings.Join(parts, "\n")
}
