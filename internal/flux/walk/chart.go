package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// loadedChart is a chart, or why there is none.
type loadedChart struct {
	*chart.Chart
	err error
	// version is what the chart's repository calls it. digest is set if it comes from an OCIRepository.
	version, digest string
	// repository is the OCIRepository that the release's chartRef names, if that is known.
	repository *yamledit.Node
	// isOtherVersion is set if the user has supplied another version than the release asks for.
	isOtherVersion bool
	// isPackedInCluster is set if source-controller makes it from a folder.
	isPackedInCluster bool
}

// findChart does what source-controller does for a release. Without a chart, it has said why, or the task is to wait.
func (v *view) findChart(ctx context.Context) loadedChart {
	switch charts := cmp.Or(v.walk.Charts, &Charts{}); {
	case charts.Supplier != nil:
		return v.askSupplier(ctx, charts.Supplier)
	case charts.Surroundings != nil:
		return charts.Surroundings.findChart(ctx, v)
	}
	release := v.Object
	holder, spec, at := release, release.Spec("chart", "spec"), cmp.Or(release.Spec("chart", "spec", "chart"), release.Spec("chartRef", "name"), release.Spec("chart"))
	if reference := release.Spec("chartRef"); !reference.IsNull() {
		ref := release.refers(reference, ociKind)
		if kindOf(ref) != helmChartKind {
			loaded := v.chartAt(ctx, ref, nil, at)
			if o := v.get(v.here(ref)); kindOf(ref) == ociKind && o != nil && !o.holdsSecret(o.Spec()) {
				loaded.repository = o.applied()
			}
			return loaded
		}
		holder = v.need(v.here(ref))
		if holder == nil {
			if !v.waits() {
				v.skip(at, phrase(ref)+" is not in Git", "")
			}
			return loadedChart{}
		}
		spec = holder.Spec()
	}
	if hasInlineSource(release.Spec()) {
		if v.walk.Fetcher == nil {
			v.skip(at, "its chart is not in this repository", "to render it, %s", advice.Pass("fetch", ""))
			return loadedChart{}
		}
		return v.ociChart(ctx, release, spec, at)
	}
	if spec.Get("sourceRef") == nil {
		v.skip(at, "it names no chart", "give it spec.chart or spec.chartRef")
		return loadedChart{}
	}
	return v.chartAt(ctx, holder.refers(spec.Get("sourceRef"), helmRepositoryKind), spec, at)
}

// chartAt loads a chart from a source. spec is that of a HelmChart, or nil if the source is the chart itself.
func (v *view) chartAt(ctx context.Context, ref kube.Ref, spec, at *yamledit.Node) loadedChart {
	w, name, version := v.walk, spec.Get("chart").Text(), spec.Get("version").Text()
	isRepository := kindOf(ref) == helmRepositoryKind || kindOf(ref) == ociKind
	switch pattern := w.patternFor(ref); {
	case !isRepository:
		files := v.sourceNamed(ctx, ref, at, nil)
		if files == nil {
			return loadedChart{}
		}
		options := v.loadOptions(spec)
		if spec == nil || spec.Get("reconcileStrategy").Text() == "Revision" {
			options.Revision = cmp.Or(v.fetched.Revision, chart.UnknownRevision)
		}
		if spec == nil {
			name = chartIn(files.FS(), "", "")
		}
		loaded := v.load(at, chartKey{files: files, name: name}, options, func() (*chart.Chart, error) { return chart.Load(ctx, files.FS(), source.Clean(name), options) })
		loaded.isPackedInCluster = true
		return loaded
	case pattern != "":
		w.used.Store(pattern, true)
		if o := v.get(v.here(ref)); o != nil && kindOf(ref) == ociKind {
			name, version = path.Base(o.Spec("url").Text()), cmp.Or(o.Spec("ref", "semver").Text(), o.Spec("ref", "tag").Text())
		}
		return v.suppliedChart(ctx, w.Sources[pattern], name, version, spec, at)
	}
	o := v.fetchable(v.here(ref), at, ociKind, helmRepositoryKind)
	switch {
	case o == nil:
		return loadedChart{}
	case kindOf(ref) == ociKind:
		return v.ociChart(ctx, o, o.Spec(), at)
	}
	artifact, err := v.fetchAsFlux(ctx, o, o.Spec(), func(url string, insecure bool) (fetch.Artifact, error) {
		return w.Fetcher.Chart(ctx, fetch.Chart{Repository: url, Name: name, Version: version, Insecure: insecure})
	})
	v.resolved(o, o.Spec("url").Text(), name, version, artifact)
	return v.unpack(artifact, err, o, v.loadOptions(spec), at)
}

func (v *view) ociChart(ctx context.Context, o *Object, spec, at *yamledit.Node) loadedChart {
	artifact, err := v.fetchOCI(ctx, o, spec, true)
	options := v.loadOptions(nil)
	options.Revision = artifact.Digest
	loaded := v.unpack(artifact, err, o, options, at)
	loaded.digest = artifact.Digest
	return loaded
}

// unpack loads the chart that a fetch has brought, or reports the error of the fetch.
func (v *view) unpack(artifact fetch.Artifact, err error, repository *Object, options chart.LoadOptions, at *yamledit.Node) loadedChart {
	if err != nil {
		v.fetchFailed(at, "the chart", repository, err)
		return loadedChart{}
	}
	loaded := v.load(at, chartKey{name: artifact.Path}, options, func() (*chart.Chart, error) {
		archive, err := os.ReadFile(artifact.Path)
		if err != nil {
			return nil, err
		}
		return chart.Unpack(archive, options)
	})
	loaded.version = artifact.Version
	return loaded
}

// suppliedChart loads a chart from what the user has named for a repository: a folder of charts, or one chart.
func (v *view) suppliedChart(ctx context.Context, dir, name, version string, spec, at *yamledit.Node) loadedChart {
	found, options := "", v.loadOptions(spec)
	if spec == nil { // The source is an OCIRepository.
		options.Revision = chart.UnknownRevision
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir, found = filepath.Dir(dir), filepath.Base(dir)
	}
	files := v.open(dir, source.Packing{IsDone: true})
	if files == nil {
		return loadedChart{}
	}
	found = cmp.Or(found, chartIn(files.FS(), name, version))
	if found == "" {
		v.skip(at, fmt.Sprintf("%s has no chart %s", dir, strings.TrimSpace(name+" "+version)), "put the chart's folder or archive there")
		return loadedChart{}
	}
	if info, err := fs.Stat(files.FS(), found); err == nil && info.IsDir() { // The paths count from the chart, as in a repository's archive.
		for i, file := range options.ValuesFiles {
			options.ValuesFiles[i] = path.Join(found, file)
		}
	}
	loaded := v.load(at, chartKey{files: files, name: found}, options, func() (*chart.Chart, error) { return chart.Load(ctx, files.FS(), found, options) })
	if loaded.Chart != nil && spec != nil && loaded.Name != name {
		v.skip(at, fmt.Sprintf("%s has the chart %s, and not %s", dir, loaded.Name, name), "name a folder that holds the chart")
		return loadedChart{}
	}
	if loaded.Chart != nil {
		loaded.version, loaded.isOtherVersion = loaded.Version, !fits(loaded.Version, version)
	}
	if loaded.isOtherVersion {
		v.Faults.Warn(v.Object.Place(at), rules.Chart, fmt.Sprintf("the chart in %s has the version %s, and the release asks for %s", dir, loaded.Version, version),
			"put that version there, since the two may have different images")
	}
	return loaded
}

// fits reports whether a version is in a range. It is also true if either cannot be parsed.
func fits(version, wanted string) bool {
	parsed, versionErr := semver.NewVersion(version)
	constraint, constraintErr := semver.NewConstraint(wanted)
	return versionErr != nil || constraintErr != nil || constraint.Check(parsed)
}

// chartIn returns the highest archive of a chart that fits a version, else its folder, else the only chart there is, else "".
func chartIn(files fs.FS, name, version string) (found string) {
	entries, _ := fs.ReadDir(files, ".") // Without entries, there is no chart.
	var highest *semver.Version
	for _, entry := range entries {
		rest, isOfChart := strings.CutPrefix(entry.Name(), name+"-")
		parsed, err := semver.NewVersion(strings.TrimSuffix(rest, ".tgz"))
		if isOfChart && err == nil && fits(parsed.Original(), version) && (highest == nil || parsed.GreaterThan(highest)) {
			found, highest = entry.Name(), parsed
		}
	}
	candidates := []string{cmp.Or(name, "."), "."}
	if len(entries) == 1 && name == "" {
		candidates = append(candidates, entries[0].Name())
	}
	for _, folder := range candidates {
		if _, err := fs.Stat(files, path.Join(folder, "Chart.yaml")); err == nil {
			found = cmp.Or(found, folder)
		}
	}
	return found
}

// loadOptions returns the options for the spec of a HelmChart, which may be nil.
func (v *view) loadOptions(spec *yamledit.Node) chart.LoadOptions {
	options := chart.LoadOptions{Limits: v.walk.options.Limits, IgnoreMissingValuesFiles: spec.Get("ignoreMissingValuesFiles").Text() == "true"}
	for _, item := range spec.Get("valuesFiles").Items() {
		options.ValuesFiles = append(options.ValuesFiles, item.Text())
	}
	if fetcher := v.walk.Fetcher; fetcher != nil {
		options.Fetch = func(ctx context.Context, d chart.Dependency) ([]byte, error) {
			return fetcher.ReadChart(ctx, d.Repository, d.Name, d.Version)
		}
		options.FetchSchema = func(ctx context.Context, url string) ([]byte, error) {
			artifact, err := fetcher.File(ctx, url)
			if err != nil {
				return nil, err
			}
			return os.ReadFile(artifact.Path)
		}
	}
	return options
}

// chartKey tells a chart from all others.
type chartKey struct {
	files         *source.Source
	name, options string
}

// load reads each chart once, for all releases that use it.
func (v *view) load(at *yamledit.Node, k chartKey, options chart.LoadOptions, read func() (*chart.Chart, error)) loadedChart {
	k.options = fmt.Sprintf("%q %t %s", options.ValuesFiles, options.IgnoreMissingValuesFiles, options.Revision)
	loaded := v.walk.charts.Get(k, func() (loaded loadedChart) {
		loaded.Chart, loaded.err = read()
		return loaded
	})
	tooLarge, isTooLarge := errors.AsType[transform.Diagnostic](loaded.err)
	_, isFetch := errors.AsType[*network.Error](loaded.err)
	switch {
	case loaded.err == nil:
	case errors.Is(loaded.err, chart.ErrNotFetched):
		v.skip(at, loaded.err.Error(), "to render it, %s, or keep the dependency in the chart's folder", advice.Pass("fetch", ""))
	case isTooLarge:
		tooLarge.Place = v.Object.Place(at)
		v.Faults = append(v.Faults, tooLarge)
	case isFetch:
		v.fetchFailed(at, "a dependency of the chart", nil, loaded.err)
	default:
		v.Faults.Error(v.Object.Place(at), rules.Chart, fmt.Sprintf("cannot load the chart of %s: %v", phrase(v.Object.Ref()), loaded.err), "check its path and its Chart.yaml")
	}
	return loaded
}
