package migrate

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Tree checks a recursive move against a walk of the cluster as it is.
type Tree struct {
	// Changes are what a user may accept, and Faults the rest.
	Faults, Changes fault.List
	// HasEmptyBuild is set if a Kustomization that moves has no object.
	HasEmptyBuild bool

	units          []*walk.Unit
	userGaveValues bool
	// byName has the Kustomizations of the cluster that Flux runs in, and publishers the makers of its artifacts.
	byName          map[kube.Ref]*walk.Unit
	publishers      map[kube.Ref]*yamledit.Node
	moved, appliers []*walk.Unit
}

// Applied is a Kustomization in the build of its parent.
type Applied struct {
	parent, unit *walk.Unit
	// built has the parent's patches, and not yet its values.
	built *yamledit.Node
}

// NewTree takes the units of a walk.
func NewTree(units []*walk.Unit, userGaveValues bool) *Tree {
	t := &Tree{units: units, userGaveValues: userGaveValues, byName: map[kube.Ref]*walk.Unit{}, publishers: map[kube.Ref]*yamledit.Node{}}
	for _, u := range slices.Backward(units) { // Of two clusters with one name, the parent's comes first.
		if u.Object == nil {
			continue
		}
		t.byName[u.Object.Ref()] = u
		for _, ref := range artifactsOf(u.Object.Node) {
			t.publishers[ref] = u.Object.Node
		}
	}
	return t
}

// children returns the Kustomizations that a unit applies to the cluster that Flux runs in.
func (t *Tree) children(parent *walk.Unit) (children []Applied) {
	for i, name := range parent.Names {
		u := t.byName[name.Key().In("flux-system")]
		if u != nil && u.IsKustomization() && parent.Cluster == "" {
			children = append(children, Applied{parent, u, parent.Built.Objects[i]})
		}
	}
	return children
}

// Find returns what has become of a document of a file.
func (t *Tree) Find(file string, document yamledit.Source) (found []Applied) {
	for _, parent := range t.units {
		for _, child := range t.children(parent) {
			at := parent.Built.Locate(child.built, kustomize.WholeNode)
			if at.File == file && at.Line >= document.Line && at.Line < document.Line+max(1, strings.Count(document.Text, "\n")) {
				found = append(found, child)
			}
		}
	}
	return found
}

// Plan compares all below a Kustomization with stock Flux. It returns nil if the Kustomization stays.
func (t *Tree) Plan(ctx context.Context, written *walk.Object, k Applied) *Move {
	if t.readsTransform(k.unit) {
		t.Faults.Error(written.Place(written.Spec("sourceRef")), rules.Migrate, "it reads a SourceTransform, so it has been migrated already", "")
		return nil
	}
	if written.Node.Parent() != nil {
		t.Faults.Error(written.Place(), rules.Migrate, "the Kustomization is an item of a list", "give it a document of its own")
		return nil
	}
	suffix, obstacle := freeSuffix(k.unit.Object.Node, func(ref kube.Ref) bool {
		return t.publishers[ref] != nil || slices.ContainsFunc(t.units, func(u *walk.Unit) bool { return u.Object != nil && sourceOf(u.Object.Node) == ref })
	})
	if t.stays(ctx, k.unit, obstacle) || !t.checkPatches(written, k) {
		return nil
	}
	for queue := []Applied{k}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if slices.Contains(t.moved, next.unit) || next != k && (t.readsTransform(next.unit) || t.stays(ctx, next.unit, nil)) {
			continue
		}
		if !slices.Contains(t.appliers, next.parent) {
			t.appliers = append(t.appliers, next.parent)
		}
		t.compare(ctx, next.unit)
		queue = append(queue, t.children(next.unit)...)
	}
	return &Move{Suffix: suffix, Recursive: true, Patched: k.built.Get("spec")}
}

// Needs warns of what the installation must have for the moves that were planned.
func (t *Tree) Needs() fault.List {
	if t.moved == nil {
		return nil
	}
	return needs(t.units, t.moved, t.appliers)
}

func (t *Tree) readsTransform(u *walk.Unit) bool {
	return kube.TypeOf(t.publishers[sourceOf(u.Object.Node)]).Kind == transformKind
}

// stays warns of a Kustomization that has an obstacle, such as one that is known already.
func (t *Tree) stays(ctx context.Context, u *walk.Unit, known *Obstacle) bool {
	k := u.Object.Node
	if optsOut(k) {
		return true
	}
	obstacle := cmp.Or(known, inSpec(k))
	if obstacle == nil && u.Built != nil {
		obstacle = inObjects(u.Built.Objects)
	}
	if obstacle == nil && u.Files != nil {
		obstacle = inFiles(ctx, k, u.Files)
	}
	if obstacle != nil {
		obstacle.warn(&t.Faults, u.Object.Place(k.Get("metadata", "name")), u.Object.Ref().String(), u.Secrets)
	}
	return obstacle != nil
}

// checkPatches refuses a field that a parent sets, and would set again on the Kustomization that reads the finished build.
func (t *Tree) checkPatches(written *walk.Object, k Applied) bool {
	fields := [][]string{{"metadata", "name"}, {"spec", "path"}, {"spec", "sourceRef"}}
	for _, field := range kustomize.Fields() {
		if field != "targetNamespace" { // Setting it twice changes nothing.
			fields = append(fields, []string{"spec", field})
		}
	}
	for _, keys := range fields {
		if built := k.built.Get(keys...); !isSame(written.Node.Get(keys...), built) {
			fix := "write the field into the Kustomization itself"
			if k.parent.Object != nil && inObjects(k.parent.Built.Objects) == nil {
				fix = "migrate the file of the parent instead: " + k.parent.Object.Place().File
			}
			t.Faults.Error(written.Place(), rules.Migrate, "a parent changes its "+strings.Join(keys, ".")+", and would not change that of the SourceTransform", fix)
			return false
		}
	}
	return true
}

// isSame compares two values, which may be nil, whatever the order of their keys.
func isSame(a, b *yamledit.Node) bool {
	if a.IsNull() || b.IsNull() {
		return a.IsNull() == b.IsNull()
	}
	x, _ := yamledit.FromJSON(a.JSON()) // It is valid JSON.
	y, _ := yamledit.FromJSON(b.JSON())
	return bytes.Equal(x.JSON(), y.JSON())
}

func (t *Tree) compare(ctx context.Context, u *walk.Unit) {
	k := u.Object
	t.moved, t.Faults = append(t.moved, u), append(t.Faults, u.Faults...)
	if u.Built == nil {
		if u.Skipped && !k.Spec("postBuild").IsNull() {
			t.Changes.Error(k.Place(k.Spec("postBuild")), rules.Migrate, "the results cannot be compared, since the Kustomization is not built", "pass its source with --source")
		}
		return
	}
	if len(u.Built.Objects) == 0 {
		t.HasEmptyBuild = true
		t.Faults.Warn(k.Place(), rules.Migrate, "its build has no object, so the SourceTransform gets allowEmpty, for all below it", "")
	}
	t.Changes = append(t.Changes, differences(ctx, k, u, t.userGaveValues)...)
	for _, d := range u.Result.Diagnostics {
		if d.Rule == rules.ImageLeft {
			t.Faults = append(t.Faults, d)
		}
	}
}

// Starts guesses the folders that Flux starts from in a repository: those that apply themselves, and those with
// Kustomizations that no other one's path leads to. Folders that hold the file of a name come last, the outermost first.
func Starts(files *source.Source, name string) []string {
	var starts, folders, paths []string
	for file, err := range files.Files(".") {
		if err != nil || path.Ext(file.Name) != ".yaml" && path.Ext(file.Name) != ".yml" {
			continue
		}
		for _, applied := range pathsIn(file) {
			folders = append(folders, path.Dir(file.Name))
			switch {
			case applied == ".": // It is more likely the top of another source.
			case isWithin(applied, file.Name):
				starts, paths = append(starts, applied), append(paths, applied)
			default:
				paths = append(paths, applied)
			}
		}
	}
	for _, folder := range folders {
		if !slices.ContainsFunc(paths, func(applied string) bool { return isWithin(applied, folder) }) {
			starts = append(starts, folder)
		}
	}
	starts = append(starts, path.Dir(name))
	rank := func(start string) int {
		if isWithin(start, name) {
			return 1
		}
		return 0
	}
	slices.SortFunc(starts, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	return slices.Compact(starts)
}

// pathsIn returns the folders that the Kustomizations and FluxInstances of a file apply.
func pathsIn(file source.File) (paths []string) {
	data, _ := file.Read() // A walk that needs the file will report it.
	text := yamledit.Decode(data)
	if !strings.Contains(text, kube.FluxKustomizationGroup+"/v") && !strings.Contains(text, "FluxInstance") {
		return nil
	}
	for _, root := range yamledit.Roots(text, yamledit.DefaultLimits()) {
		if t := kube.TypeOf(root); t.IsFluxKustomization() {
			paths = append(paths, source.Clean(root.Get("spec", "path").Text()))
		} else if t.Kind == "FluxInstance" {
			paths = append(paths, source.Clean(root.Get("spec", "sync", "path").Text()))
		}
	}
	return paths
}

func isWithin(folder, name string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}
