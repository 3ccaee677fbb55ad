package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// The media types that `helm push` writes.
const (
	ChartLayer  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	chartConfig = "application/vnd.cncf.helm.config.v1+json"
)

// ChartReader returns the archive of a chart in a Helm repository of HTTP.
type ChartReader func(ctx context.Context, repository, name, version string) ([]byte, error)

// parseSource is ParseReference for what is copied. That may also be a chart as URL/NAME:TAG, whose Name is then URL/NAME.
func parseSource(text string) (Reference, error) {
	if !imageref.IsWeb(text) {
		return ParseReference(text)
	}
	repository, name, tag := imageref.SplitWebChart(text)
	if tag == "" {
		return Reference{}, network.About(network.Redact(text), imageref.ErrInvalid)
	}
	return Reference{Name: repository + "/" + name, Tag: tag}, nil
}

// originOf returns where a reference of parseSource is read. It makes no request.
func (c *Client) originOf(ctx context.Context, ref Reference, read ChartReader) source {
	if !imageref.IsWeb(ref.Name) {
		return c.Repository(ref, false)
	}
	return webChart{ref, sync.OnceValues(func() (packedChart, error) {
		repository, name, _ := imageref.SplitWebChart(ref.Name)
		version := imageref.VersionOfTag(ref.Tag)
		archive, err := read(ctx, repository, name, version)
		return packChart(name, version, archive), err
	})}
}

// packedChart is a chart as an OCI artifact.
type packedChart struct {
	manifest v1.Descriptor
	blobs    map[v1.Hash][]byte
}

// packChart wraps an archive as it is. Unlike `helm push` it records no time, so every run gives the same digest.
// Mirrors and bundles hold that digest: another manifest for the same archive would find its tag taken.
func packChart(name, version string, archive []byte) packedChart {
	metadata, _ := json.Marshal(map[string]string{"name": name, "version": version}) // Neither value could fail.
	config, layer := describe(chartConfig, metadata), describe(ChartLayer, archive)
	raw, _ := json.Marshal(v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: config, Layers: []v1.Descriptor{layer}})
	manifest := describe(types.OCIManifestSchema1, raw)
	return packedChart{manifest, map[v1.Hash][]byte{manifest.Digest: raw, config.Digest: metadata, layer.Digest: archive}}
}

// webChart reads one chart of an HTTP repository as if a registry had it, with nothing attached.
type webChart struct {
	Reference
	pack func() (packedChart, error)
}

func (c webChart) Resolve(_ context.Context, version string) (*v1.Descriptor, error) {
	if version != c.Tag {
		return nil, network.Errorf(network.NotFound, "it has no tag %s", version)
	}
	packed, err := c.pack()
	if err != nil {
		return nil, err
	}
	return &packed.manifest, nil
}

func (c webChart) content(d v1.Descriptor) ([]byte, error) {
	packed, err := c.pack()
	if err == nil && packed.blobs[d.Digest] == nil {
		err = network.About(c.String(), wrongContent(d.Digest.String()))
	}
	return packed.blobs[d.Digest], err
}

func (c webChart) Blob(_ context.Context, blob v1.Descriptor) (io.ReadCloser, error) {
	content, err := c.content(blob)
	return io.NopCloser(bytes.NewReader(content)), err
}

func (c webChart) Manifest(_ context.Context, d v1.Descriptor) (*Manifest, error) {
	raw, err := c.content(d)
	if err != nil {
		return nil, err
	}
	return parseManifest(d, raw)
}

func (webChart) referrers(context.Context, v1.Hash) ([]v1.Descriptor, error) { return nil, nil }
