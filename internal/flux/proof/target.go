package proof

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// target is something to build: a kustomization file, or a Flux Kustomization with the folder that it names.
type target struct {
	dir string
	// file is an index of the tree's entries. flux counts the Flux Kustomizations in that file from 1, and is else 0.
	file, flux int
	// isComponent is set for what makes sense only within another build.
	isComponent bool
	own         []*edit
	// uses are the files and folders that it takes in.
	uses []string
}

// index has the targets of a tree.
type index struct {
	entries []tree.Entry
	limits  yamledit.Limits
	data    map[string][]byte
	// byFolder has the kustomization files.
	byFolder map[string]*target
	targets  []*target
}

func newIndex(entries []tree.Entry, limits yamledit.Limits) *index {
	x := &index{entries: entries, limits: limits, data: make(map[string][]byte, len(entries)), byFolder: map[string]*target{}}
	for _, entry := range entries {
		x.data[entry.Name] = entry.Data
	}
	for i, entry := range entries {
		if layout.IsKustomizationFile(entry.Name) {
			x.addKustomization(i)
		}
	}
	for i, entry := range entries {
		if layout.HasManifestExtension(entry.Name) {
			x.addFluxKustomizations(i)
		}
	}
	return x
}

func (x *index) newTarget(file int, dir string, fields *yamledit.Node) *target {
	t := &target{dir: dir, file: file}
	locate := func(n *yamledit.Node) transform.Place {
		place := fault.At(x.entries[file].Path, n.Position())
		place.Field = n.Path(nil)
		return place
	}
	t.own = editsIn(fields, locate, func(name string) string { return yamledit.Decode(x.data[path.Join(dir, name)]) })
	for _, reference := range layout.References(fields) {
		if reference.Role == layout.Resource {
			t.uses = append(t.uses, path.Join(dir, reference.Path))
		}
	}
	return t
}

func (x *index) addKustomization(file int) {
	roots := yamledit.Roots(yamledit.Decode(x.entries[file].Data), x.limits)
	if len(roots) == 0 {
		return
	}
	kind := kube.TypeOf(roots[0])
	if kind.APIVersion == "" || kind.IsKustomizeFile() {
		t := x.newTarget(file, path.Dir(x.entries[file].Name), roots[0])
		t.isComponent = kind.Kind == "Component"
		x.targets, x.byFolder[t.dir] = append(x.targets, t), t
	}
}

// addFluxKustomizations takes those that add an edit to the build of a folder in the tree.
func (x *index) addFluxKustomizations(file int) {
	for i, object := range fluxKustomizations(x.entries[file].Data, x.limits) {
		spec := object.Get("spec")
		if spec.Get("sourceRef") == nil || x.edits(x.newTarget(file, ".", spec)) == nil && spec.Get("components") == nil {
			continue
		}
		dir, isHere := x.folderOf(source.Clean(spec.Get("path").Text()))
		t := x.newTarget(file, dir, spec)
		if isHere && x.edits(t) != nil {
			t.flux, t.uses = i+1, append(t.uses, dir)
			x.targets = append(x.targets, t)
		}
	}
}

func fluxKustomizations(data []byte, limits yamledit.Limits) (objects []*yamledit.Node) {
	text := yamledit.Decode(data)
	if !strings.Contains(text, kube.FluxKustomizationGroup+"/v") {
		return nil
	}
	for _, document := range yamledit.Split(text) {
		if !strings.Contains(document.Text, kube.FluxKustomizationGroup+"/v") {
			continue
		}
		parsed, err := yamledit.Parse(document, limits)
		if err == nil && parsed.Root != nil {
			objects = append(objects, kube.Objects(parsed.Root)...)
		}
	}
	return slices.DeleteFunc(objects, func(object *yamledit.Node) bool { return !kube.TypeOf(object).IsFluxKustomization() })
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

// reach returns a target, and all that it takes in.
func (x *index) reach(t *target) []*target {
	all, seen := []*target{t}, map[*target]bool{t: true}
	for i := 0; i < len(all); i++ {
		for _, name := range all[i].uses {
			if used := x.byFolder[name]; used != nil && !seen[used] {
				seen[used], all = true, append(all, used)
			}
		}
	}
	return all
}

// edits returns those of a target's build, its own first.
func (x *index) edits(t *target) (edits []*edit) {
	for _, reached := range x.reach(t) {
		edits = append(edits, reached.own...)
	}
	return edits
}
