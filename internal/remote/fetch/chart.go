package fetch

import (
	"context"
	"io"
	"net/url"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/network"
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

// Chart fetches a chart's archive, as File.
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
	return f.indexes.do(ctx, cache.Key(base.String(), user.String()), func() (*index, error) {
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

// IsPinned tells Artifact.Pinned without a fetch.
func (c Chart) IsPinned() bool { return isRelease(c.Version) }
