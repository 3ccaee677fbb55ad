package proof

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// addFluxKustomizations takes those that add an edit to the build of a folder in the tree.
func (x *index) addFluxKustomizations(file int) {
	for i, object := range fluxKustomizations(x.entries[file].Data, x.limits) {
		if t := x.fluxTarget(file, object.Get("spec")); t != nil {
			t.flux = x.written(file, i)
			x.targets = append(x.targets, t)
		}
	}
}

// fluxTarget returns nil unless the spec adds an edit to the build of a folder in the tree.
func (x *index) fluxTarget(file int, spec *yamledit.Node) *target {
	if spec.Get("sourceRef") == nil || x.edits(x.newTarget(file, ".", spec)) == nil && spec.Get("components") == nil {
		return nil
	}
	dir, isHere := x.folderOf(source.Clean(spec.Get("path").Text()))
	t := x.newTarget(file, dir, spec)
	if !isHere || x.edits(t) == nil {
		return nil
	}
	t.uses, t.isForeign = append(t.uses, dir), x.sources().isForeign(spec.Get("sourceRef"))
	return t
}

// written finds a Flux Kustomization by its index among those of a file.
func (x *index) written(file, i int) func(version) *kustomize.Flux {
	entry := x.entries[file]
	return func(v version) *kustomize.Flux {
		found, _ := v.files.Stat(entry.Name) // If it is missing, so is the folder, and the build says that.
		objects := fluxKustomizations(found.Data, x.limits)
		if i >= len(objects) {
			return nil
		}
		return &kustomize.Flux{Object: objects[i], Locate: func(n *yamledit.Node) transform.Place { return fault.At(entry.Path, n.Position()) }}
	}
}

func fluxKustomizations(data []byte, limits yamledit.Limits) []*yamledit.Node {
	return slices.DeleteFunc(objectsNear(kube.FluxKustomizationGroup, data, limits), func(object *yamledit.Node) bool {
		return !kube.TypeOf(object).IsFluxKustomization()
	})
}

// objectsNear parses only the documents that mention an API group.
func objectsNear(group string, data []byte, limits yamledit.Limits) (objects []*yamledit.Node) {
	text := yamledit.Decode(data)
	if !strings.Contains(text, group+"/v") {
		return nil
	}
	for _, document := range yamledit.Split(text) {
		if !strings.Contains(document.Text, group+"/v") {
			continue
		}
		parsed, err := yamledit.Parse(document, limits)
		if err == nil && parsed.Root != nil {
			objects = append(objects, kube.Objects(parsed.Root)...)
		}
	}
	return objects
}

// folderOf finds a spec.path in the tree. The top of the repository is not known, so it takes the highest folder whose path ends so.
func (x *index) folderOf(specPath string) (found string, ok bool) {
	for _, entry := range x.entries {
		if entry.Handling == transform.Force { // A file that was named by itself brings no folder.
			continue
		}
		if specPath == "." {
			return ".", true
		}
		read := "/" + filepath.ToSlash(entry.Path)
		for name := entry.Name; name != "."; {
			name, read = path.Dir(name), path.Dir(read)
			if strings.HasSuffix(read, "/"+specPath) && (!ok || len(name) < len(found)) {
				found, ok = name, true
			}
		}
	}
	return found, ok
}
