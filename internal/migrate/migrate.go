package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Request asks for the Kustomizations of one file to be moved.
type Request struct {
	Settings config.Settings
	// Options has the variables and the schemas that the settings name.
	Options transform.Options
	// NewWalker opens a build that starts with a Kustomization, which may be nil. It returns nil after adding a fault.
	NewWalker func(config.Settings, *walk.Manifest, *fault.List) *walk.Walker
	// AcceptsChanges makes a warning of each change to the cluster.
	AcceptsChanges bool
}

// migration is the work on one file.
type migration struct {
	Request
	documents []yamledit.Source
	chosen    []*walk.Manifest
	// moves has nil for a Kustomization that stays.
	moves       map[*walk.Manifest]*Move
	allowsEmpty bool
	// changes are the objections that a user may accept, and faults all else.
	faults  *fault.List
	changes fault.List
}

// Run gives the Kustomizations in the settings' file a SourceTransform: the one that they name, or else those with a
// postBuild, or in recursive mode all. There, Path may name the folder that Flux starts from. It returns the file's new text.
func Run(ctx context.Context, request Request, faults *fault.List) string {
	settings := request.Settings
	data, ok := tree.ReadFile(settings.KustomizationFile, settings.Limits, faults)
	if !ok {
		return ""
	}
	text := yamledit.Decode(data)
	m := &migration{
		Request: request, documents: yamledit.Split(text), chosen: chooseForMigration(settings, text, faults),
		moves: map[*walk.Manifest]*Move{}, faults: faults,
	}
	switch {
	case len(m.chosen) == 0:
	case settings.Mode == config.Recursive:
		m.planClusters(ctx)
	default:
		for _, manifest := range m.chosen {
			m.moves[manifest] = &Move{}
			m.compareAlone(ctx, manifest)
		}
	}
	for _, d := range m.changes {
		if request.AcceptsChanges {
			d.Severity = transform.SeverityWarning
		}
		*faults = append(*faults, d)
	}
	*faults = faults.WithoutRepeats()
	if m.changes.Failed() && !request.AcceptsChanges {
		faults.Error(fault.In(settings.KustomizationFile), rules.Migrate, "the move could change objects in the cluster, as listed",
			"fix those places, or pass --accept-changes if the new results are what you mean")
	}
	if faults.Failed() {
		return ""
	}
	return m.rewrite()
}

func chooseForMigration(settings config.Settings, text string, faults *fault.List) []*walk.Manifest {
	all, unread := walk.ParseManifests(settings.KustomizationFile, text)
	*faults = append(*faults, unread...)
	if faults.Failed() {
		return nil
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(manifest *walk.Manifest) bool {
		if settings.KustomizationName != "" {
			return manifest.Name() != settings.KustomizationName
		}
		k := manifest.Kustomization
		return settings.Mode != config.Recursive && len(all) > 1 && (k.Spec("postBuild").IsNull() || looksMoved(k.Node))
	})
	if len(chosen) == 0 {
		*faults = append(*faults, walk.AskForName(settings.KustomizationFile, all)...)
	}
	return chosen
}

// compareAlone compares a Kustomization whose parents are not known with stock Flux.
func (m *migration) compareAlone(ctx context.Context, manifest *walk.Manifest) {
	k, options := manifest.Kustomization, m.Options
	obstacles := check(k)
	*m.faults = append(*m.faults, obstacles...)
	if obstacles.Failed() {
		return
	}
	walker := m.NewWalker(m.Settings, manifest, m.faults)
	if walker == nil {
		return
	}
	// The user's values only stand in for those of the cluster.
	options.Always = options.Always && k.Spec("postBuild", "substituteFrom").Items() != nil
	options.Variables = maps.Clone(options.Variables)
	maps.DeleteFunc(options.Variables, func(name string, _ transform.Variable) bool {
		return !options.Always || k.Spec("postBuild", "substitute", name) != nil
	})
	found := walker.Walk(ctx, options)
	*m.faults = append(*m.faults, found.Faults...)
	if found.Units == nil {
		return
	}
	u := found.Units[0]
	*m.faults = append(*m.faults, u.Faults...)
	if u.Built == nil {
		return
	}
	if len(u.Built.Objects) == 0 {
		m.faults.Warn(k.Place(), rules.Migrate, "its build has no object, and a SourceTransform does not publish that",
			"set spec.allowEmpty in the SourceTransform; or pass --root with a checkout of its source")
	}
	m.changes = append(m.changes, differences(ctx, k, u, options.Always)...)
	for name, value := range k.Spec("postBuild", "substitute").Entries() {
		if placeholder.Present(value.Text()) {
			m.changes.Error(k.Place(value), rules.Migrate, "the results cannot be compared, since a parent gives "+name.Value+" its value",
				"pass --recursive, which sees the parents")
		}
	}
}

// indexOf returns the number of the document that holds a Kustomization.
func (m *migration) indexOf(manifest *walk.Manifest) int {
	return slices.IndexFunc(m.documents, func(document yamledit.Source) bool {
		return manifest.Kustomization.Node.Offset() < document.Offset+len(document.Text)
	})
}

func (m *migration) rewrite() string {
	// A SourceTransform accepts no other rule, and no glob.
	ignore := slices.DeleteFunc(slices.Clone(m.Settings.Ignore), func(entry string) bool { return entry != rules.ImageCollision })
	shared, err := yamledit.FromStruct(struct {
		Undefined  transform.Undefined `json:"undefined,omitempty"`
		AllowEmpty bool                `json:"allowEmpty,omitempty"`
		Images     images.Options      `json:"images,omitzero"`
		Ignore     []string            `json:"ignore,omitempty"`
		Charts     bool                `json:"charts,omitempty"`
	}{m.Settings.Undefined, m.allowsEmpty, m.Settings.Images, ignore, m.Settings.Charts})
	if err == nil {
		shared = unquoted(shared)
	}
	texts := textsOf(m.documents)
	for _, manifest := range m.chosen {
		if move, i := m.moves[manifest], m.indexOf(manifest); move != nil && err == nil {
			move.Shared = shared
			texts[i], err = move.Rewrite(m.documents[i])
		}
	}
	if err != nil {
		m.faults.Error(fault.In(m.Settings.KustomizationFile), rules.Migrate, "cannot rewrite the file: "+err.Error(), "")
	}
	return strings.Join(texts, "")
}

// ReplaceFile gives a file new content, whole or not at all. Its mode stays, and so does a link to it.
func ReplaceFile(name, content string) error {
	name = tree.Resolve(name)
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".flux-transform-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // After the rename, it is gone.
	_, err = file.WriteString(content)
	err = errors.Join(err, file.Chmod(info.Mode()), file.Close())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
