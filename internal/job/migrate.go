package job

import (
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
func Migrate(settings config.Settings, acceptsChanges bool, host Host) *Outcome {
	o, name := &Outcome{Settings: settings}, settings.KustomizationFile
	options := o.options(host)
	data, ok := tree.ReadFile(name, settings.Limits, &o.Diagnostics)
	if !ok {
		return o
	}
	text := yamledit.Decode(data)
	files := o.chooseForMigration(text)

	var changes fault.List
	for _, file := range files {
		changes = append(changes, o.compareWithFlux(file, options)...)
	}
	for _, d := range changes.WithoutRepeats() {
		if acceptsChanges {
			d.Severity = transform.SeverityWarning
		}
		o.Diagnostics = append(o.Diagnostics, d)
	}
	if changes.Failed() && !acceptsChanges {
		o.Diagnostics.Error(fault.In(name), rules.Migrate, "the move could change objects in the cluster, as listed",
			"mend those places, or pass --accept-changes if the new results are what you mean")
	}
	if !o.Diagnostics.Failed() {
		o.rewrite(text, files)
	}
	return o
}

func (o *Outcome) chooseForMigration(text string) []*cluster.File {
	name := o.Settings.KustomizationName
	all, faults := cluster.ParseFile(o.Settings.KustomizationFile, text)
	if o.Diagnostics = append(o.Diagnostics, faults...); o.Diagnostics.Failed() {
		return nil
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(file *cluster.File) bool {
		if name != "" {
			return file.Name() != name
		}
		return len(all) > 1 && file.Kustomization.Object.Get("spec", "postBuild").IsNull()
	})
	if len(chosen) == 0 {
		o.Diagnostics = append(o.Diagnostics, cluster.AskForName(o.Settings.KustomizationFile, all)...)
	}
	return chosen
}

// compareWithFlux returns the changes that a user may accept, and adds the faults that nobody can.
func (o *Outcome) compareWithFlux(file *cluster.File, options transform.Options) fault.List {
	faults := migrate.Check(file.Kustomization)
	if o.Diagnostics = append(o.Diagnostics, faults...); faults.Failed() {
		return nil
	}
	root, dir := locateBuild(o.Settings, file)
	repository := o.open(root)
	if repository == nil {
		return nil
	}

	// The user's values only stand in for those of the cluster.
	postBuild := file.Kustomization.Object.Get("spec", "postBuild")
	options.Always = options.Always && postBuild.Get("substituteFrom").Items() != nil
	options.Variables = maps.Clone(options.Variables)
	maps.DeleteFunc(options.Variables, func(name string, _ transform.Variable) bool {
		return !options.Always || postBuild.Get("substitute", name) != nil
	})
	u := cluster.BuildOne(repository, dir, file, cluster.Settings{Options: options})
	if o.Diagnostics = append(o.Diagnostics, u.Faults...); u.Built == nil {
		return nil
	}
	if len(u.Built.Objects) == 0 {
		o.Diagnostics.Warn(file.Kustomization.Place(), rules.Migrate, "its build has no object, and a SourceTransform does not publish that",
			"set spec.allowEmpty in the SourceTransform; or pass --root with a checkout of its source")
	}
	return migrate.Changes(file.Kustomization, u, options.Always)
}

func (o *Outcome) rewrite(text string, files []*cluster.File) {
	var stream strings.Builder
	for _, source := range yamledit.Split(text) {
		isChosen := slices.ContainsFunc(files, func(file *cluster.File) bool {
			at := file.Kustomization.Object.Offset() - source.Offset
			return at >= 0 && at < len(source.Text)
		})
		var err error
		if isChosen {
			source.Text, err = migrate.Rewrite(source, o.Settings.Undefined)
		}
		if err != nil {
			o.Diagnostics.Error(fault.In(o.Settings.KustomizationFile), rules.Migrate, fmt.Sprintf("cannot rewrite the document at line %d: %v", source.Line, err), "")
		}
		stream.WriteString(source.Text)
	}
	o.Stream = stream.String()
}
