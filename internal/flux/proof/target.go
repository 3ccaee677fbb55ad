package proof

import (
	"path"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// target is something to build: a kustomization file, or a Flux Kustomization with the folder that it names.
type target struct {
	dir string
	// file is an index of the tree's entries.
	file int
	// flux gives a Flux Kustomization as it is in a version of the tree, or nil. It is nil for a kustomization file.
	flux func(version) *kustomize.Flux
	// isForeign is set for a Flux Kustomization that seems to read another source, where its path means another folder.
	isForeign bool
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
	sources  func() sources
}

func newIndex(entries []tree.Entry, limits yamledit.Limits) *index {
	x := &index{entries: entries, limits: limits, data: make(map[string][]byte, len(entries)), byFolder: map[string]*target{}}
	x.sources = sync.OnceValue(x.readSources)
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
