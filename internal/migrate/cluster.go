package migrate

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// cluster checks a recursive move against one walk. It adds what it finds to the migration.
type cluster struct {
	*migration
	units []*walk.Unit
	// byName has the Kustomizations of the cluster that Flux runs in, and publishers the makers of its artifacts.
	byName     map[kube.Ref]*walk.Unit
	publishers map[kube.Ref]*yamledit.Node
	// moved are the units that get a SourceTransform, and appliers those that will apply one.
	moved, appliers []*walk.Unit
}

// child is a Kustomization in the build of its parent.
type child struct {
	parent, unit *walk.Unit
	// built has the parent's patches, and not yet its values.
	built *yamledit.Node
}

func (m *migration) newCluster(units []*walk.Unit) *cluster {
	c := &cluster{migration: m, units: units, byName: map[kube.Ref]*walk.Unit{}, publishers: map[kube.Ref]*yamledit.Node{}}
	for _, u := range slices.Backward(units) { // Of two clusters with one name, the parent's comes first.
		if u.Object == nil {
			continue
		}
		c.byName[u.Object.Ref()] = u
		for _, ref := range artifactsOf(u.Object.Node) {
			c.publishers[ref] = u.Object.Node
		}
	}
	return c
}

// children returns the Kustomizations that a unit applies to the cluster that Flux runs in.
func (c *cluster) children(parent *walk.Unit) (children []child) {
	for i, name := range parent.Names {
		u := c.byName[name.Key().In(kube.FluxSystem)]
		if u != nil && u.IsKustomization() && parent.Cluster == "" {
			children = append(children, child{parent, u, parent.Built.Objects[i]})
		}
	}
	return children
}

// find returns what has become of a document of a file.
func (c *cluster) find(file string, document yamledit.Source) (found []child) {
	for _, parent := range c.units {
		for _, k := range c.children(parent) {
			at := parent.Built.Locate(k.built, kustomize.WholeNode)
			if at.File == file && at.Line >= document.Line && at.Line < document.Line+max(1, strings.Count(document.Text, "\n")) {
				found = append(found, k)
			}
		}
	}
	return found
}

// plan compares all below a Kustomization with stock Flux. It returns nil if the Kustomization stays.
func (c *cluster) plan(ctx context.Context, written *walk.Object, k child) *Move {
	if c.readsTransform(k.unit) {
		c.faults.Error(written.Place(written.Spec("sourceRef")), rules.Migrate, "it reads a SourceTransform, so it has been migrated already", "")
		return nil
	}
	if !isOwnDocument(written, c.faults) {
		return nil
	}
	suffix, obstacle := freeSuffix(k.unit.Object.Node, func(ref kube.Ref) bool {
		return c.publishers[ref] != nil || slices.ContainsFunc(c.units, func(u *walk.Unit) bool { return u.Object != nil && sourceOf(u.Object.Node) == ref })
	})
	if c.stays(ctx, k.unit, obstacle) || !c.checkPatches(written, k) {
		return nil
	}
	for queue := []child{k}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if slices.Contains(c.moved, next.unit) || next != k && (c.readsTransform(next.unit) || c.stays(ctx, next.unit, nil)) {
			continue
		}
		if !slices.Contains(c.appliers, next.parent) {
			c.appliers = append(c.appliers, next.parent)
		}
		c.compare(ctx, next.unit)
		queue = append(queue, c.children(next.unit)...)
	}
	return &Move{Suffix: suffix, Recursive: true, Patched: k.built.Get("spec")}
}

func (c *cluster) readsTransform(u *walk.Unit) bool {
	return kube.TypeOf(c.publishers[sourceOf(u.Object.Node)]).Kind == transformKind
}

// stays warns of a Kustomization that has an obstacle, such as one that is known already.
func (c *cluster) stays(ctx context.Context, u *walk.Unit, known *Obstacle) bool {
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
		obstacle.warn(c.faults, u.Object.Place(k.Get("metadata", "name")), u.Object.Ref().String(), u.Secrets)
	}
	return obstacle != nil
}

// checkPatches refuses a field that a parent sets, and would set again on the Kustomization that reads the finished build.
func (c *cluster) checkPatches(written *walk.Object, k child) bool {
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
			c.faults.Error(written.Place(), rules.Migrate, "a parent changes its "+strings.Join(keys, ".")+", and would not change that of the SourceTransform", fix)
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
	return bytes.Equal(a.Sorted().JSON(), b.Sorted().JSON())
}

func (c *cluster) compare(ctx context.Context, u *walk.Unit) {
	k := u.Object
	c.moved, *c.faults = append(c.moved, u), append(*c.faults, u.Faults...)
	if u.Built == nil {
		if u.Skipped && !k.Spec("postBuild").IsNull() {
			c.changes.Error(k.Place(k.Spec("postBuild")), rules.Migrate, "the results cannot be compared, since the Kustomization is not built", "pass its source with --source")
		}
		return
	}
	if len(u.Built.Objects) == 0 {
		c.allowsEmpty = true
		c.faults.Warn(k.Place(), rules.Migrate, "its build has no object, so the SourceTransform gets allowEmpty, for all below it", "")
	}
	c.changes = append(c.changes, differences(ctx, k, u, c.Options.Always)...)
	for _, d := range u.Result.Diagnostics {
		if rules.IsMiss(d.Rule) {
			*c.faults = append(*c.faults, d)
		}
	}
}

// guessStarts guesses the folders that Flux starts from in a repository: those that apply themselves, and those with
// Kustomizations that no other one's path leads to. Folders that hold the file of a name come last, the outermost first.
func guessStarts(files *source.Source, name string) []string {
	var starts, folders, paths []string
	for file, err := range files.Files(".") {
		if err != nil || !layout.IsYAMLName(file.Name) {
			continue
		}
		for _, applied := range pathsIn(file) {
			folders = append(folders, path.Dir(file.Name))
			if applied == "." { // It is more likely the top of another source.
				continue
			}
			paths = append(paths, applied)
			if tree.Within(applied, file.Name) {
				starts = append(starts, applied)
			}
		}
	}
	for _, folder := range folders {
		if !slices.ContainsFunc(paths, func(applied string) bool { return tree.Within(applied, folder) }) {
			starts = append(starts, folder)
		}
	}
	starts = append(starts, path.Dir(name))
	rank := func(start string) int {
		if tree.Within(start, name) {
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

// planClusters plans a recursive move of each chosen Kustomization, in every cluster that has it.
func (m *migration) planClusters(ctx context.Context) {
	file := m.Settings.KustomizationFile
	root := tree.Resolve(cmp.Or(m.Settings.Root, tree.GitRoot(file), "."))
	checkout, err := source.Open(root, source.Packing{})
	if err != nil {
		m.faults.Unreadable(root, err)
		return
	}
	starts, name := []string(m.Settings.Path), tree.Shorten(root, tree.Resolve(file))
	if starts == nil {
		for _, start := range guessStarts(checkout, name) {
			starts = append(starts, filepath.Join(root, filepath.FromSlash(start)))
		}
	}
	var unreached fault.List
	for _, start := range starts {
		// Without its parents, the file's own folder would say less than the clusters before it have.
		if len(m.moves) > 0 && tree.Within(start, tree.Resolve(file)) {
			continue
		}
		settings := m.Settings
		settings.Path, settings.Root = []string{start}, root
		settings.Charts = false // The comparison with stock Flux is about substitution.
		walker := m.NewWalker(settings, nil, m.faults)
		if walker == nil {
			return
		}
		found := walker.Walk(ctx, m.Options)
		*m.faults = append(*m.faults, found.Faults.Errors()...)
		c := m.newCluster(found.Units)
		for _, manifest := range m.chosen {
			for _, written := range c.find(tree.Shorten(walker.Builder.Base, tree.Resolve(file)), m.documents[m.indexOf(manifest)]) {
				m.addMove(manifest, c.plan(ctx, manifest.Kustomization, written))
			}
		}
		c.warnOfNeeds()
		if len(found.Units) > 0 && tree.Within(start, tree.Resolve(file)) {
			unreached = append(unreached, found.Units[0].Faults.Errors()...)
		}
	}
	for _, manifest := range m.chosen {
		if _, isReached := m.moves[manifest]; !isReached {
			*m.faults = append(*m.faults, unreached...)
			m.faults.Error(manifest.Kustomization.Place(), rules.Migrate, "no cluster was seen to apply this Kustomization",
				"pass --from with the folder that Flux starts from, and the variables that its parents need")
		}
	}
	if !m.faults.Failed() && !slices.ContainsFunc(m.chosen, func(manifest *walk.Manifest) bool { return m.moves[manifest] != nil }) {
		m.faults.Error(fault.In(file), rules.Migrate, "no Kustomization of this file can be moved", "migrate the files of the Kustomizations below them")
	}
}

// addMove records the plan of one cluster, which is nil if the Kustomization stays there. All clusters must agree.
func (m *migration) addMove(manifest *walk.Manifest, move *Move) {
	earlier, isPlanned := m.moves[manifest]
	if isPlanned && !move.Equal(earlier) {
		m.faults.Error(manifest.Kustomization.Place(), rules.Migrate, "it is applied more than once, and its parents patch it in different ways",
			"migrate the files of those parents")
	}
	m.moves[manifest] = move
}
