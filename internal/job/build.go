package job

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/build"
	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/fluxrepo"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/tree"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// builder builds the units of a job, and transforms them with the options.
type builder func(transform.Options) []*fluxrepo.Unit

// kustomizationFile returns the Flux Kustomization that the settings name, if any. It returns false after adding a fault.
func (o *Outcome) kustomizationFile() (*fluxrepo.File, bool) {
	switch settings := o.Settings; {
	case o.artifact != nil:
		return fluxrepo.FileOf("spec.build", o.artifact.Build), true
	case settings.KustomizationFile != "":
		file, faults := fluxrepo.ReadFile(settings.KustomizationFile, settings.KustomizationName, settings.Limits)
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
	sources := map[string]*build.Repository{}
	for _, name := range slices.Sorted(maps.Keys(settings.Source)) {
		sources[name] = o.open(settings.Source[name])
	}
	if repository == nil || slices.Contains(slices.Collect(maps.Values(sources)), nil) {
		return nil
	}

	return func(options transform.Options) []*fluxrepo.Unit {
		shared := fluxrepo.Settings{Options: options, ListsImages: o.listsImages, SealsByDefault: o.sealsByDefault(host)}
		if settings.Mode != config.Recursive {
			return []*fluxrepo.Unit{fluxrepo.BuildOne(repository, dir, file, shared)}
		}
		walker := fluxrepo.Walker{Settings: shared, Repository: repository, Sources: sources, Progress: host.Progress}
		if settings.Relink != "" {
			walker.Relink, _ = fluxrepo.ParseRelink(settings.Relink, settings.RelinkPath) // Check has parsed it.
		}
		return walker.Walk(dir, file)
	}
}

// locateBuild returns the root and the folder to build, as absolute paths.
func locateBuild(settings config.Settings, file *fluxrepo.File) (root, dir string) {
	isFolder := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	if len(settings.Path) == 0 { // The Kustomization's own path counts.
		root = tree.Resolve(cmp.Or(settings.Root, tree.GitRoot(settings.KustomizationFile), "."))
		return root, filepath.Join(root, file.Path())
	}
	dir = settings.Path[0]
	if _, err := os.Stat(dir); err != nil && !filepath.IsAbs(dir) {
		dir = filepath.Join(settings.Root, dir)
	}
	dir = tree.Resolve(dir)
	root = cmp.Or(settings.Root, tree.GitRoot(dir), ".")
	if settings.Root == "" && !tree.Within(tree.Resolve(root), dir) && isFolder(dir) {
		root = dir
	}
	// With a Kustomization, the folder may be the top of its source.
	if file != nil && isFolder(filepath.Join(dir, file.Path())) {
		dir = filepath.Join(dir, file.Path())
	}
	return tree.Resolve(root), dir
}

func (o *Outcome) open(root string) *build.Repository {
	omit := o.omitted()
	for _, layer := range o.Settings.Layers {
		for _, file := range layer.Files {
			if !holdsManifest(file.Path) {
				omit = append(omit, file.Path)
			}
		}
	}
	repository, err := build.Open(root, build.Options{
		AllowRemote: o.Settings.AllowRemoteBases, Omit: omit, Output: o.Settings.Output, Base: o.base(), Limits: o.Settings.Limits,
	})
	if err != nil {
		o.Diagnostics.Unreadable(tree.Shorten(tree.Resolve("."), root), err)
	}
	return repository
}

// holdsManifest tells a ConfigMap of variables, which may be a resource too, from a flat map.
func holdsManifest(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := os.ReadFile(name) // Loading the variables has reported a file that cannot be read.
	return slices.ContainsFunc(yamledit.Roots(yamledit.Decode(data), yamledit.DefaultLimits()), func(root *yamledit.Node) bool {
		return kube.TypeOf(root).Complete()
	})
}

func (o *Outcome) build(host Host) {
	options, buildUnits := o.options(host), o.builder(host)
	if buildUnits == nil {
		return
	}
	var units []*fluxrepo.Unit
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
