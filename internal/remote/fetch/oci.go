package fetch

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
)

// OCIRepository is the part of that kind's spec that decides the content.
type OCIRepository struct {
	URL string
	// Digest wins over SemVer, and that over Tag. The default is the tag latest.
	Digest, SemVer, SemVerFilter, Tag string
	// LayerMediaType selects the first layer of that type. The default is the first layer.
	LayerMediaType string
	// CopyLayer is the operation copy, which gives a file. The default, extract, gives a folder.
	CopyLayer bool
	// Insecure allows plain HTTP.
	Insecure bool

	// isChart marks a chart in a HelmRepository. Its version is in SemVer, and is chosen as Helm does.
	isChart bool
}

// OCI fetches an OCIRepository.
func (f *Fetcher) OCI(ctx context.Context, spec OCIRepository) (Artifact, error) {
	subject := network.Redact(spec.URL)
	repository, err := f.repository(spec.URL, spec.Insecure)
	if err != nil {
		return Artifact{}, network.About(subject, err)
	}
	mediaTypes, check := strings.Fields(spec.LayerMediaType), f.checkFiles
	if spec.isChart {
		mediaTypes, check = chartLayers, f.checkArchive
	} else if spec.CopyLayer {
		check = f.checkCopiedLayer
	}
	spec.URL = repository.String()
	return f.fetch(ctx, request{subject, fmt.Sprintf("%#v", spec), nil, check, func(ctx context.Context) (Artifact, error) {
		version, err := spec.choose(ctx, repository)
		if err != nil {
			return Artifact{}, err
		}
		artifact, err := f.pull(ctx, repository, version, mediaTypes, !spec.CopyLayer)
		artifact.Revision, artifact.Pinned = artifact.Digest, spec.IsPinned()
		if spec.Digest == "" {
			artifact.Version, artifact.Revision = version, version+"@"+artifact.Digest
		}
		return artifact, err
	}})
}

func (f *Fetcher) repository(url string, insecure bool) (*registry.Repository, error) {
	ref, err := registry.ParseReference(url)
	switch {
	case !strings.HasPrefix(url, "oci://"):
		return nil, network.Errorf(network.Invalid, "the URL must start with oci://")
	case err != nil:
		return nil, err
	case ref.Tag != "" || ref.Digest != "":
		return nil, network.Errorf(network.Invalid, "the URL may hold neither a tag nor a digest")
	}
	return f.registry.Repository(ref, insecure), nil
}

// choose returns the digest or the tag to pull.
func (o OCIRepository) choose(ctx context.Context, repository *registry.Repository) (string, error) {
	switch {
	case o.Digest != "":
		_, err := v1.NewHash(o.Digest)
		return o.Digest, err
	case o.SemVer == "":
		tag := cmp.Or(o.Tag, "latest")
		return tag, checkTag(tag)
	case o.isChart && IsExact(o.SemVer):
		return imageref.TagOfVersion(o.SemVer), nil
	}
	filter, err := regexp.Compile(o.SemVerFilter)
	if err != nil {
		return "", network.Errorf(network.Invalid, "semverFilter: %v", err)
	}
	tags, err := repository.Tags(ctx)
	if err != nil {
		return "", err
	}
	best, err := highest(tags, o.SemVer, func(tag string) string {
		_, notStrict := semver.StrictNewVersion(imageref.VersionOfTag(tag))
		switch {
		case !filter.MatchString(tag), o.isChart && notStrict != nil: // Helm lists no other tags, not even v1.2.3.
			return ""
		case o.isChart, o.LayerMediaType == chartLayers[0]:
			return imageref.VersionOfTag(tag)
		}
		return tag
	})
	if err != nil {
		return "", err
	}
	return best[0], nil
}

// checkTag keeps text from a manifest from changing the path of a request.
func checkTag(tag string) error {
	if tag == "" || reference.TagRegexp.FindString(tag) != tag {
		return network.Errorf(network.Invalid, "%q is not a valid tag", tag)
	}
	return nil
}

// pull downloads the first layer that has one of the media types, or any if there are none, unless the cache has it.
// Of the result, only the path and the digest are set.
func (f *Fetcher) pull(ctx context.Context, repository *registry.Repository, version string, mediaTypes []string, extracts bool) (Artifact, error) {
	root, err := repository.Resolve(ctx, version)
	if err != nil {
		return Artifact{}, err
	}
	key := cache.Key("layer", root.Digest.String(), strings.Join(mediaTypes, " "), strconv.FormatBool(extracts))
	path, err := f.entry(ctx, key, func(path string) error {
		blob, err := selectLayer(ctx, repository, *root, mediaTypes)
		if err != nil {
			return err
		}
		return f.options.Network.Retry(ctx, func() error {
			content, err := repository.Blob(ctx, blob)
			if err != nil {
				return err
			}
			defer func() { _ = content.Close() }()
			if extracts {
				return f.extract(path, content)
			}
			return f.saveDownload(path, content)
		})
	})
	return Artifact{Path: path, Digest: root.Digest.String()}, err
}

func selectLayer(ctx context.Context, repository *registry.Repository, d v1.Descriptor, mediaTypes []string) (v1.Descriptor, error) {
	manifest, err := repository.Manifest(ctx, d)
	if err != nil {
		return v1.Descriptor{}, err
	}
	// Of an index, source-controller takes this platform on every machine.
	for _, child := range manifest.Manifests {
		if child.Platform == nil || child.Platform.OS == "linux" && child.Platform.Architecture == "amd64" {
			return selectLayer(ctx, repository, child, mediaTypes)
		}
	}
	for _, layer := range manifest.Layers {
		if len(mediaTypes) == 0 || slices.Contains(mediaTypes, string(layer.MediaType)) {
			return layer, nil
		}
	}
	if len(mediaTypes) == 0 {
		return v1.Descriptor{}, network.Errorf(network.NotFound, "the artifact has no layer")
	}
	return v1.Descriptor{}, network.Errorf(network.NotFound, "the artifact has no layer of the type %q", mediaTypes[0])
}

// IsPinned reports whether the spec stands for the same content on every run, as Artifact.Pinned will.
func (o OCIRepository) IsPinned() bool {
	return o.Digest != "" || isRelease(cmp.Or(o.SemVer, o.Tag))
}
