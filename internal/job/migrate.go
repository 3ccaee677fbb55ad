package job

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/flux/migrate"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Migrate gives each Kustomization with a postBuild in the settings' file, or
// the one that they name, a SourceTransform. Its Stream replaces the whole file.
func Migrate(ctx context.Context, request Request, acceptsChanges bool) *Result {
	settings, result := request.Settings, &Result{Settings: request.Settings}
	faults := &result.Diagnostics
	options := loadOptions(request, faults)
	data, ok := tree.ReadFile(settings.KustomizationFile, settings.Limits, faults)
	if !ok {
		return result
	}
	text := yamledit.Decode(data)
	chosen := chooseForMigration(settings, text, faults)
	var changes fault.List
	for _, manifest := range chosen {
		changes = append(changes, compareWithFlux(ctx, request, manifest, options, faults)...)
	}
	for _, d := range changes.WithoutRepeats() {
		if acceptsChanges {
			d.Severity = transform.SeverityWarning
		}
		*faults = append(*faults, d)
	}
	if changes.Failed() && !acceptsChanges {
		faults.Error(fault.In(settings.KustomizationFile), rules.Migrate, "the move could change objects in the cluster, as listed",
			"mend those places, or pass --accept-changes if the new results are what you mean")
	}
	if !faults.Failed() {
		result.Stream = rewrite(settings, text, chosen, faults)
	}
	return result
}

func chooseForMigration(settings config.Settings, text string, faults *fault.List) []*cluster.Manifest {
	all, unread := cluster.ParseManifests(settings.KustomizationFile, text)
	*faults = append(*faults, unread...)
	if faults.Failed() {
		return nil
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(manifest *cluster.Manifest) bool {
		if settings.KustomizationName != "" {
			return manifest.Name() != settings.KustomizationName
		}
		return len(all) > 1 && manifest.Kustomization.Spec("postBuild").IsNull()
	})
	if len(chosen) == 0 {
		*faults = append(*faults, cluster.AskForName(settings.KustomizationFile, all)...)
	}
	return chosen
}

// compareWithFlux returns the changes that a user may accept, and adds the faults that nobody can.
func compareWithFlux(ctx context.Context, request Request, manifest *cluster.Manifest, options transform.Options, faults *fault.List) fault.List {
	k := manifest.Kustomization
	obstacles := migrate.Check(k)
	*faults = append(*faults, obstacles...)
	if obstacles.Failed() {
		return nil
	}
	walker := walkerFrom(request, manifest, faults)
	if walker == nil {
		return nil
	}
	// The user's values only stand in for those of the cluster.
	options.Always = options.Always && k.Spec("postBuild", "substituteFrom").Items() != nil
	options.Variables = maps.Clone(options.Variables)
	maps.DeleteFunc(options.Variables, func(name string, _ transform.Variable) bool {
		return !options.Always || k.Spec("postBuild", "substitute", name) != nil
	})
	found := walker.Walk(ctx, options)
	*faults = append(*faults, found.Faults...)
	if found.Units == nil {
		return nil
	}
	u := found.Units[0]
	*faults = append(*faults, u.Faults...)
	if u.Built == nil {
		return nil
	}
	if len(u.Built.Objects) == 0 {
		faults.Warn(k.Place(), rules.Migrate, "its build has no object, and a SourceTransform does not publish that",
			"set spec.allowEmpty in the SourceTransform; or pass --root with a checkout of its source")
	}
	return migrate.Changes(ctx, k, u, options.Always)
}

func rewrite(settings config.Settings, text string, chosen []*cluster.Manifest, faults *fault.List) string {
	var stream strings.Builder
	for _, document := range yamledit.Split(text) {
		isChosen := slices.ContainsFunc(chosen, func(manifest *cluster.Manifest) bool {
			at := manifest.Kustomization.Node.Offset() - document.Offset
			return at >= 0 && at < len(document.Text)
		})
		var err error
		if isChosen {
			document.Text, err = migrate.Rewrite(document, settings.Undefined)
		}
		if err != nil {
			faults.Error(fault.In(settings.KustomizationFile), rules.Migrate, fmt.Sprintf("cannot rewrite the document at line %d: %v", document.Line, err), "")
		}
		stream.WriteString(document.Text)
	}
	return stream.String()
}
