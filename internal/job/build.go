package job

import (
	"maps"
	"slices"

	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/transform"
)

// builder builds the units of a job, and transforms them with the options.
type builder func(transform.Options) []*cluster.Unit

// kustomizationFile returns the Flux Kustomization that the settings name, if any. It returns false after adding a fault.
func (o *Outcome) kustomizationFile() (*cluster.File, bool) {
	switch settings := o.Settings; {
	case o.artifact != nil:
		return cluster.FileOf("spec.build", o.artifact.Build), true
	case settings.KustomizationFile != "":
		file, faults := cluster.ReadFile(settings.KustomizationFile, settings.KustomizationName, settings.Limits)
		o.Diagnostics = append(o.Diagnostics, faults...)
		return file, file != nil
	default:
		return nil, true
	}
}

// builder opens what the settings name. It returns nil after adding a fault.
func (o *Outcome) builder(host Host) builder {
	settings := o.Settings
	file, ok := o.kustomizationFile()
	if !ok {
		return nil
	}
	root, dir := locateBuild(settings, file)
	repository := o.open(root)
	sources := map[string]*kustomize.Repository{}
	for _, name := range slices.Sorted(maps.Keys(settings.Source)) {
		sources[name] = o.open(settings.Source[name])
	}
	if repository == nil || slices.Contains(slices.Collect(maps.Values(sources)), nil) {
		return nil
	}

	return func(options transform.Options) []*cluster.Unit {
		shared := cluster.Settings{Options: options, ListsImages: o.listsImages, SealsByDefault: o.sealsByDefault(host)}
		if settings.Mode != config.Recursive {
			return []*cluster.Unit{cluster.BuildOne(repository, dir, file, shared)}
		}
		walker := cluster.Walker{Settings: shared, Repository: repository, Sources: sources, Progress: host.Progress}
		if settings.Relink != "" {
			walker.Relink, _ = cluster.ParseRelink(settings.Relink, settings.RelinkPath) // Check has parsed it.
		}
		return walker.Walk(dir, file)
	}
}

func (o *Outcome) build(host Host) {
	options, buildUnits := o.options(host), o.builder(host)
	if buildUnits == nil {
		return
	}
	var units []*cluster.Unit
	o.settle(options, func(options transform.Options) (outputs []transform.Output) {
		units = buildUnits(options)
		for _, u := range units {
			o.Diagnostics = append(o.Diagnostics, u.Faults...)
			if u.Result != nil {
				o.add(u.Result)
			}
			outputs = append(outputs, u.Output)
		}
		return outputs
	})
	o.Diagnostics = o.Diagnostics.WithoutRepeats()
	switch {
	case o.Diagnostics.Failed():
	case o.isStream():
		o.Stream = stream(o.outputs)
	default:
		o.planUnits(units)
	}
}
