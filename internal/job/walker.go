package job

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// NewWalker opens what the settings name. It returns nil after adding a fault.
func NewWalker(request Request, faults *fault.List) *walk.Walker {
	settings := request.Settings
	if artifact := request.Artifact; artifact != nil {
		first := walk.ManifestOf("spec.build", artifact.Build)
		walker := &walk.Walker{Builder: newBuilder(request, artifact.Root), Source: artifact.Files, Dir: first.Path(), First: first}
		walker.SealsByDefault = request.sealsByDefault()
		if settings.Charts {
			walker.Charts = &walk.Charts{KubeVersion: settings.KubeVersion, APIVersions: settings.APIVersions, Outside: artifact.Charts}
		}
		return walker
	}
	if settings.KustomizationFile == "" {
		return walkerFrom(request, nil, faults)
	}
	first, unread := walk.ReadManifest(settings.KustomizationFile, settings.KustomizationName, settings.Limits)
	*faults = append(*faults, unread...)
	if first == nil {
		return nil
	}
	return walkerFrom(request, first, faults)
}

// WalkerFrom opens a build that starts with a Kustomization, which may be nil. It returns nil after adding a fault.
func (h Host) WalkerFrom(settings config.Settings, first *walk.Manifest, faults *fault.List) *walk.Walker {
	return walkerFrom(Request{Host: h, Settings: settings}, first, faults)
}

func walkerFrom(request Request, first *walk.Manifest, faults *fault.List) *walk.Walker {
	settings := request.Settings
	root, dir := locateBuild(settings, first)
	walker := &walk.Walker{
		Builder: newBuilder(request, cmp.Or(request.workDir, ".")), Root: root, First: first, Recursive: settings.Mode == config.Recursive,
		Sources: settings.Source, SealsByDefault: request.sealsByDefault(), Progress: request.Progress, Render: request.renderSpec,
	}
	if _, err := os.ReadDir(root); err != nil {
		faults.Unreadable(tree.Shorten(walker.Builder.Base, root), err)
		return nil
	}
	within, _ := filepath.Rel(root, dir) // If it lies outside the root, the build says so.
	walker.Dir = cmp.Or(filepath.ToSlash(within), "..")
	walker.GitIgnored = map[string]*tree.GitIgnored{root: tree.NewGitIgnored(request.Environ, root, dir)}
	for _, folder := range settings.Source {
		walker.GitIgnored[folder] = cmp.Or(walker.GitIgnored[folder], tree.NewGitIgnored(request.Environ, folder))
	}
	if settings.Fetch || settings.Charts {
		walker.Cache = cache.New(settings.CacheDir, request.Environ)
	}
	if settings.Fetch {
		walker.Fetcher, walker.AsksOrigins = request.NewFetcher(settings), request.Purpose == FillMirror
	}
	if settings.Charts {
		walker.Charts = &walk.Charts{KubeVersion: settings.KubeVersion, APIVersions: settings.APIVersions, Memory: chart.NewMemory(walker.Cache)}
		if request.Purpose == Expand || request.Purpose == Compare { // Texts alone would not say which fields are secret.
			walker.Charts.Keeps = relocate.ComparableObjects
		}
	}
	if settings.Relink != "" {
		walker.Relink, _ = walk.ParseRelink(settings.Relink, settings.RelinkPath) // Check has parsed it.
	}
	return walker
}

// NewFetcher returns a fetcher with the cache and the limits of a job.
func (h Host) NewFetcher(settings config.Settings) *fetch.Fetcher {
	return fetch.New(fetch.Options{Network: network.Options{Environ: h.Environ}, CacheDir: settings.CacheDir, Limits: settings.Limits, Progress: h.Progress})
}

// newBuilder returns a builder whose diagnostics name files from the folder base.
func newBuilder(request Request, base string) *kustomize.Builder {
	settings, omit := request.Settings, request.omitted()
	builder := &kustomize.Builder{
		Workers: request.Workers, Limits: settings.Limits, AllowRemote: settings.AllowRemoteBases, Base: tree.Resolve(base),
		ReplacesArtifact: settings.Mode != config.Recursive || settings.Relink != "", OmitsImagePlaces: request.Purpose == Compare, Sharing: request.Sharing,
	}
	for _, layer := range settings.Layers {
		for _, file := range layer.Files {
			if !holdsManifest(file.Path) {
				omit = append(omit, file.Path)
			}
		}
	}
	if settings.CacheDir != "" {
		omit = append(omit, settings.CacheDir)
	}
	for _, path := range omit {
		builder.Omit = append(builder.Omit, tree.Resolve(path))
	}
	if settings.Output != "" {
		builder.Output = tree.Resolve(settings.Output)
	}
	return builder
}

// locateBuild returns the root and the folder to build, as absolute paths.
func locateBuild(settings config.Settings, first *walk.Manifest) (root, dir string) {
	isFolder := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	if len(settings.Path) == 0 { // The Kustomization's own path counts.
		root = tree.Resolve(cmp.Or(settings.Root, tree.GitRoot(settings.KustomizationFile), "."))
		return root, filepath.Join(root, first.Path())
	}
	dir = tree.Resolve(Inputs(settings)[0])
	root = cmp.Or(settings.Root, tree.GitRoot(dir), ".")
	if settings.Root == "" && !tree.Within(tree.Resolve(root), dir) && isFolder(dir) {
		root = dir
	}
	// With a Kustomization, the folder may be the top of its source.
	if first != nil && isFolder(filepath.Join(dir, first.Path())) {
		dir = filepath.Join(dir, first.Path())
	}
	return tree.Resolve(root), dir
}

// holdsManifest reports whether a file of variables holds manifests, which may be resources too, and not a flat map.
func holdsManifest(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := os.ReadFile(name) // Loading the variables has reported a file that cannot be read.
	return slices.ContainsFunc(yamledit.Roots(yamledit.Decode(data), yamledit.DefaultLimits()), func(root *yamledit.Node) bool {
		return kube.TypeOf(root).Complete()
	})
}
