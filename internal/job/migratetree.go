package job

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/migrate"
	"github.com/flux-transform/flux-transform/transform"
)

// planTrees plans a recursive move of each chosen Kustomization, in every cluster that has it.
func (m *migration) planTrees(ctx context.Context, options transform.Options) {
	file := m.Settings.KustomizationFile
	root := tree.Resolve(cmp.Or(m.Settings.Root, tree.GitRoot(file), "."))
	checkout, err := source.Open(root, source.Packing{})
	if err != nil {
		m.faults.Unreadable(root, err)
		return
	}
	starts, name := []string(m.Settings.Path), tree.Shorten(root, tree.Resolve(file))
	if starts == nil {
		for _, start := range migrate.Starts(checkout, name) {
			starts = append(starts, filepath.Join(root, filepath.FromSlash(start)))
		}
	}
	var unreached fault.List
	for _, start := range starts {
		// Without its parents, the file's own folder would say less than the clusters before it have.
		if len(m.moves) > 0 && tree.Within(start, tree.Resolve(file)) {
			continue
		}
		request := m.Request
		request.Settings.Path, request.Settings.Root = []string{start}, root
		request.Settings.Charts = false // The comparison with stock Flux is about substitution.
		walker := walkerFrom(request, nil, m.faults)
		if walker == nil {
			return
		}
		found := walker.Walk(ctx, options)
		t := migrate.NewTree(found.Units, options.Always)
		for _, manifest := range m.chosen {
			for _, written := range t.Find(tree.Shorten(walker.Builder.Base, tree.Resolve(file)), m.documents[m.indexOf(manifest)]) {
				m.addMove(manifest, t.Plan(ctx, manifest.Kustomization, written))
			}
		}
		*m.faults, m.changes = slices.Concat(*m.faults, found.Faults.Errors(), t.Faults, t.Needs()), append(m.changes, t.Changes...)
		if m.Settings.Charts {
			*m.faults = append(*m.faults, t.ChartNeeds()...)
		}
		m.allowsEmpty = m.allowsEmpty || t.HasEmptyBuild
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

// addMove takes the plan of one cluster, or nil if that leaves the Kustomization alone.
func (m *migration) addMove(manifest *walk.Manifest, move *migrate.Move) {
	earlier, isPlanned := m.moves[manifest]
	if isPlanned && !move.Equal(earlier) {
		m.faults.Error(manifest.Kustomization.Place(), rules.Migrate, "it is applied more than once, and its parents patch it in different ways",
			"migrate the files of those parents")
	}
	m.moves[manifest] = move
}
