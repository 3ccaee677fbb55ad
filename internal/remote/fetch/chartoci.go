package fetch

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
)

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
	repository, err := f.registry.Repository(ref, insecure)
	if err != nil {
		return Artifact{}, err
	}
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
