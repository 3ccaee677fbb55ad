package fetch

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/flux-transform/flux-transform/internal/files/cache"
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

// Chart fetches a chart's archive into Artifact.File.
func (f *Fetcher) Chart(ctx context.Context, spec Chart) (Artifact, error) {
	if strings.HasPrefix(spec.Repository, "oci://") {
		return f.ociChart(ctx, spec)
	}
	subject := spec.Name + " in " + network.Redact(spec.Repository)
	base, user, err := parseWebURL(spec.Repository)
	if err != nil {
		return Artifact{}, network.About(subject, err)
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/")+"/", strings.TrimRight(base.EscapedPath(), "/")+"/"
	pinned := spec.IsPinned()
	return f.fetch(ctx, request{
		subject: subject, key: cache.Key("chart", base.String(), spec.Name, spec.Version), user: user.String(),
		mayBePinned: pinned, check: f.checkArchive,
		get: func(ctx context.Context) (Artifact, error) {
			index, err := f.index(ctx, base, user)
			if err != nil {
				return Artifact{}, err
			}
			entry, err := index.choose(spec.Name, spec.Version)
			if err != nil {
				return Artifact{}, err
			}
			artifact, err := f.indexedChart(ctx, index.site, entry, spec.Insecure)
			artifact.Version, artifact.Revision, artifact.Pinned = entry.Version, entry.Version, pinned
			return artifact, err
		},
	})
}

func (f *Fetcher) index(ctx context.Context, base *url.URL, user *url.Userinfo) (*index, error) {
	return f.indexes.Try(ctx, cache.Key(base.String(), user.String()), func() (*index, error) {
		site, err := f.helmSite(base, user)
		if err != nil {
			return nil, err
		}
		address := base.JoinPath("index.yaml")
		var text strings.Builder
		err = site.get(ctx, address, compressed, func(body io.Reader) error {
			text.Reset()
			return f.copyDownload(&text, body)
		})
		return newIndex(site, text.String()), network.About(network.Redact(address.String()), err)
	})
}

// indexedChart fetches the archive that an entry of an index names.
func (f *Fetcher) indexedChart(ctx context.Context, site *site, entry indexEntry, insecure bool) (Artifact, error) {
	if len(entry.URLs) == 0 {
		return Artifact{}, network.Errorf(network.Invalid, "the index has no URL for version %q", entry.Version)
	}
	want := ""
	if entry.Digest != "" {
		want = "sha256:" + strings.TrimPrefix(strings.ToLower(entry.Digest), "sha256:")
	}
	if strings.HasPrefix(entry.URLs[0], "oci://") {
		return f.indexedOCIChart(ctx, entry, want, insecure)
	}
	address, err := url.Parse(entry.URLs[0])
	if err != nil {
		return Artifact{}, network.Errorf(network.Invalid, "the index has no valid URL for version %q", entry.Version)
	}
	if !address.IsAbs() {
		address = site.base.ResolveReference(address)
		address.RawQuery = site.base.RawQuery // As Helm does, for the sake of signed URLs.
	}
	if want == "" { // Nothing says whether what the cache has is still what the server has.
		return f.downloadFile(ctx, site, address, f.checkArchive)
	}
	path, err := f.cache.entry(ctx, cache.Key("file", want), f.checkArchive, func(path string) error {
		got, err := f.save(ctx, site, address, path)
		if err == nil && got != want {
			return wrongDigest(entry, got, want)
		}
		return err
	})
	return Artifact{File: path, Digest: want}, err
}

func wrongDigest(entry indexEntry, got, want string) error {
	return network.Errorf(network.WrongDigest, "the archive of version %q is %s, and the index says %q", entry.Version, got, want)
}

// IsPinned reports whether the spec stands for the same content on every run, as Artifact.Pinned will.
func (c Chart) IsPinned() bool { return isRelease(c.Version) }

// The types of the layer that holds a chart.
const (
	chartMediaType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartMediaType = "application/tar+gzip"
)

// A tag cannot hold a plus sign, so Helm writes an underscore.
func tagToVersion(tag string) string     { return strings.ReplaceAll(tag, "_", "+") }
func versionToTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

func (f *Fetcher) ociChart(ctx context.Context, spec Chart) (Artifact, error) {
	url := strings.TrimRight(spec.Repository, "/") + "/" + spec.Name
	repository, err := f.repository(url, spec.Insecure)
	if err != nil {
		return Artifact{}, network.About(network.Redact(url), err)
	}
	pinned := spec.IsPinned()
	return f.fetch(ctx, request{
		subject: url, key: cache.Key("oci chart", repository.String(), spec.Version), user: strconv.FormatBool(spec.Insecure),
		mayBePinned: pinned, check: f.checkArchive,
		get: func(ctx context.Context) (artifact Artifact, err error) {
			version := spec.Version
			if parseVersion(version) == nil { // It is a range.
				if version, err = f.highestChart(ctx, repository, spec.Version); err != nil {
					return Artifact{}, err
				}
			}
			artifact, err = f.pullChart(ctx, repository, versionToTag(version))
			artifact.Version, artifact.Revision, artifact.Pinned = version, version, pinned
			return artifact, err
		},
	})
}

func (f *Fetcher) highestChart(ctx context.Context, repository *registry.Repository, versionRange string) (string, error) {
	tags, err := f.listTags(ctx, repository)
	if err != nil {
		return "", err
	}
	best, err := highest(tags, versionRange, func(tag string) string {
		if _, err := semver.StrictNewVersion(tagToVersion(tag)); err != nil {
			return "" // Helm lists no other tags, not even v1.2.3.
		}
		return tagToVersion(tag)
	})
	if err != nil {
		return "", err
	}
	return tagToVersion(best[0]), nil
}

func (f *Fetcher) pullChart(ctx context.Context, repository *registry.Repository, version string) (Artifact, error) {
	return f.pull(ctx, repository, version, layer{mediaTypes: []string{chartMediaType, legacyChartMediaType}, check: f.checkArchive})
}

// indexedOCIChart follows an entry of an index that points into a registry. Its digest may be that of the archive or
// that of the manifest.
func (f *Fetcher) indexedOCIChart(ctx context.Context, entry indexEntry, want string, insecure bool) (Artifact, error) {
	ref, err := registry.ParseReference(versionToTag(entry.URLs[0]))
	if err != nil {
		return Artifact{}, err
	}
	repository := f.registry.Repository(ref, insecure)
	tag := cmp.Or(ref.Tag, versionToTag(entry.Version))
	if err := checkTag(repository, tag); err != nil {
		return Artifact{}, err
	}
	artifact, err := f.pullChart(ctx, repository, cmp.Or(ref.Digest, tag))
	if err != nil || want == "" || want == artifact.Digest {
		return artifact, err
	}
	got, err := cache.HashFile(artifact.File)
	if err == nil && got != want {
		err = wrongDigest(entry, got, want)
	}
	return artifact, err
}
