package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
)

// Chart names a chart in a HelmRepository, or a chart's dependency.
type Chart struct {
	// Repository is the URL of the HelmRepository: http://, https:// or oci://.
	Repository string
	Name       string
	// Version is a version or a range. The default is the highest version that is no pre-release.
	Version string
	// Insecure allows plain HTTP for oci://.
	Insecure bool
}

// IsPinned reports whether the spec stands for the same content on every run, as Artifact.Pinned will.
func (c Chart) IsPinned() bool { return isRelease(c.Version) }

// chartLayers are the types of the layer that holds a chart: today's, and a former one.
var chartLayers = []string{registry.ChartLayer, "application/tar+gzip"}

// Chart fetches a chart's archive.
func (f *Fetcher) Chart(ctx context.Context, spec Chart) (Artifact, error) {
	if strings.HasPrefix(spec.Repository, "oci://") {
		artifact, err := f.OCI(ctx, OCIRepository{
			URL: strings.TrimRight(spec.Repository, "/") + "/" + spec.Name, SemVer: cmp.Or(spec.Version, "*"),
			CopyLayer: true, Insecure: spec.Insecure, isChart: true,
		})
		artifact.Version = imageref.VersionOfTag(artifact.Version)
		artifact.Revision = artifact.Version
		return artifact, err
	}
	subject := spec.Name + " in " + network.Redact(spec.Repository)
	s, err := f.site(spec.Repository)
	if err != nil {
		return Artifact{}, network.About(subject, err)
	}
	s.base.Path, s.base.RawPath = strings.TrimRight(s.base.Path, "/")+"/", strings.TrimRight(s.base.EscapedPath(), "/")+"/"
	spec.Repository = s.base.String()
	return f.fetch(ctx, request{subject, fmt.Sprintf("%#v", spec), s.user, f.checkArchive, func(ctx context.Context) (Artifact, error) {
		index, err := f.index(ctx, s)
		if err != nil {
			return Artifact{}, err
		}
		entry, err := index.choose(spec.Name, spec.Version)
		if err != nil {
			return Artifact{}, err
		}
		path, err := f.indexedChart(ctx, index.site, entry, spec.Insecure)
		return Artifact{Path: path, Version: entry.Version, Revision: entry.Version, Pinned: spec.IsPinned()}, err
	}})
}

// ReadChart returns the archive of a chart. It is a registry.ChartReader.
func (f *Fetcher) ReadChart(ctx context.Context, repository, name, version string) ([]byte, error) {
	artifact, err := f.Chart(ctx, Chart{Repository: repository, Name: name, Version: version})
	if err != nil {
		return nil, err
	}
	archive, err := os.ReadFile(artifact.Path)
	return archive, network.About(name, err)
}

func (f *Fetcher) index(ctx context.Context, s *site) (*index, error) {
	return f.indexes.Try(ctx, cache.Key(s.base.String(), s.user.String()), func() (*index, error) {
		if err := f.addHelmLogin(s); err != nil {
			return nil, err
		}
		var text strings.Builder
		err := f.get(ctx, s, s.base.JoinPath("index.yaml"), compressed, func(body io.Reader) error {
			text.Reset()
			return f.copyDownload(&text, body)
		})
		return newIndex(s, text.String()), err
	})
}

// indexedChart fetches the archive that an entry of an index names, and returns its path.
func (f *Fetcher) indexedChart(ctx context.Context, s *site, entry indexEntry, insecure bool) (string, error) {
	if len(entry.URLs) == 0 {
		return "", network.Errorf(network.Invalid, "the index has no URL for version %q", entry.Version)
	}
	if strings.HasPrefix(entry.URLs[0], "oci://") {
		return f.indexedOCIChart(ctx, entry, insecure)
	}
	address, err := url.Parse(entry.URLs[0])
	if err != nil {
		return "", network.Errorf(network.Invalid, "the index has no valid URL for version %q", entry.Version)
	}
	if !address.IsAbs() {
		address = s.base.ResolveReference(address)
		address.RawQuery = s.base.RawQuery // As Helm does, for the sake of signed URLs.
	}
	fill := func(path string) error {
		if err := f.save(ctx, s, address, path); err != nil {
			return err
		}
		return cmp.Or(entry.verify(path), f.checkArchive(path))
	}
	if entry.Digest == "" { // Nothing says whether what the cache has is still what the server has.
		return f.cache.Store("", fill)
	}
	return f.entry(ctx, cache.Key("file", entry.digest()), fill)
}

// indexedOCIChart follows an entry of an index that points into a registry. Its digest may be that of the archive or
// that of the manifest.
func (f *Fetcher) indexedOCIChart(ctx context.Context, entry indexEntry, insecure bool) (string, error) {
	ref, err := registry.ParseReference(imageref.TagOfVersion(entry.URLs[0]))
	tag := cmp.Or(ref.Tag, imageref.TagOfVersion(entry.Version))
	if err := cmp.Or(err, checkTag(tag)); err != nil {
		return "", err
	}
	artifact, err := f.pull(ctx, f.registry.Repository(ref, insecure), cmp.Or(ref.Digest, tag), chartLayers, false)
	if err != nil || artifact.Digest == entry.digest() {
		return artifact.Path, err
	}
	return artifact.Path, entry.verify(artifact.Path)
}
