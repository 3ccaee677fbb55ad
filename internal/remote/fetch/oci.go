package fetch

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flux-transform/flux-transform/internal/files/cache"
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
	// CopyLayer is the operation copy, which gives a File. The default, extract, gives a Dir.
	CopyLayer bool
	// Insecure allows plain HTTP.
	Insecure bool
}

// OCI fetches an OCIRepository.
func (f *Fetcher) OCI(ctx context.Context, spec OCIRepository) (Artifact, error) {
	subject := network.Redact(spec.URL)
	repository, err := f.repository(spec.URL, spec.Insecure)
	if err != nil {
		return Artifact{}, network.About(subject, err)
	}
	pinned := spec.IsPinned()
	selected := layer{mediaTypes: strings.Fields(spec.LayerMediaType), extract: !spec.CopyLayer, check: f.checkFiles}
	if spec.CopyLayer {
		selected.check = f.checkCopiedLayer
	}
	return f.fetch(ctx, request{
		subject: subject, mayBePinned: pinned, check: selected.check, user: strconv.FormatBool(spec.Insecure),
		key: cache.Key("oci", repository.String(), spec.Digest, spec.SemVer, spec.SemVerFilter, spec.Tag, spec.LayerMediaType, strconv.FormatBool(spec.CopyLayer)),
		get: func(ctx context.Context) (Artifact, error) {
			version, err := f.chooseOCI(ctx, repository, spec)
			if err != nil {
				return Artifact{}, err
			}
			artifact, err := f.pull(ctx, repository, version, selected)
			artifact.Revision, artifact.Pinned = artifact.Digest, pinned
			if spec.Digest == "" {
				artifact.Version, artifact.Revision = version, version+"@"+artifact.Digest
			}
			return artifact, err
		},
	})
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

// chooseOCI returns the digest or the tag to pull.
func (f *Fetcher) chooseOCI(ctx context.Context, repository *registry.Repository, spec OCIRepository) (string, error) {
	if spec.Digest != "" {
		_, err := v1.NewHash(spec.Digest)
		return spec.Digest, err
	}
	if spec.SemVer == "" {
		tag := cmp.Or(spec.Tag, "latest")
		return tag, checkTag(repository, tag)
	}
	filter, err := regexp.Compile(spec.SemVerFilter)
	if err != nil {
		return "", network.Errorf(network.Invalid, "semverFilter: %v", err)
	}
	tags, err := f.listTags(ctx, repository)
	if err != nil {
		return "", err
	}
	best, err := highest(tags, spec.SemVer, func(tag string) string {
		switch {
		case !filter.MatchString(tag):
			return ""
		case spec.LayerMediaType == chartMediaType:
			return tagToVersion(tag)
		}
		return tag
	})
	if err != nil {
		return "", err
	}
	return best[0], nil
}

// checkTag keeps text from a manifest from changing the path of a request.
func checkTag(repository *registry.Repository, tag string) error {
	ref, err := registry.ParseReference(repository.String() + ":" + tag)
	if err != nil || ref.Tag != tag {
		return network.Errorf(network.Invalid, "%q is not a valid tag", tag)
	}
	return nil
}

func (f *Fetcher) listTags(ctx context.Context, repository *registry.Repository) ([]string, error) {
	return f.tags.Try(ctx, repository.String(), func() ([]string, error) { return repository.Tags(ctx) })
}

// layer says which layer of an artifact to take, and how.
type layer struct {
	// mediaTypes are the accepted types. If it is empty, any is accepted.
	mediaTypes []string
	extract    bool
	check      check
}

// pull downloads a layer, unless the cache has it. Of the result, only the path and the digest are set.
func (f *Fetcher) pull(ctx context.Context, repository *registry.Repository, version string, selected layer) (Artifact, error) {
	root, err := repository.Resolve(ctx, version)
	if err != nil {
		return Artifact{}, err
	}
	entry := cache.Key("layer", root.Digest.String(), strings.Join(selected.mediaTypes, " "), strconv.FormatBool(selected.extract))
	path, err := f.cache.entry(ctx, entry, selected.check, func(path string) error {
		blob, err := selectLayer(ctx, repository, *root, selected.mediaTypes)
		if err != nil {
			return err
		}
		return f.options.Network.Retry(ctx, func() error {
			content, err := repository.Blob(ctx, blob)
			if err != nil {
				return err
			}
			defer func() { _ = content.Close() }()
			if !selected.extract {
				return f.saveDownload(path, content)
			}
			return f.extract(path, content)
		})
	})
	if selected.extract {
		return Artifact{Dir: path, Digest: root.Digest.String()}, err
	}
	return Artifact{File: path, Digest: root.Digest.String()}, err
}

func selectLayer(ctx context.Context, repository *registry.Repository, d v1.Descriptor, mediaTypes []string) (v1.Descriptor, error) {
	manifest, err := repository.Manifest(ctx, d.Digest.String())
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
