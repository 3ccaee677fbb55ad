package registry

import (
	"cmp"
	"context"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func (r *Repository) putBlob(ctx context.Context, blob v1.Descriptor, open opener) error {
	return r.call(ctx, blob.Digest.String(), func() error {
		layer, err := partial.CompressedToLayer(upload{blob, open})
		if err != nil {
			return err
		}
		return r.pusher.Load().Upload(ctx, r.remote, layer)
	})
}

// putManifest also lists a referrer under the fallback tag, where the registry has no referrers API.
func (r *Repository) putManifest(ctx context.Context, m *Manifest, tag string) error {
	version := cmp.Or(tag, m.descriptor.Digest.String())
	return r.call(ctx, version, func() error {
		return r.pusher.Load().Put(ctx, r.reference(version), rawManifest{m})
	})
}

// upload is a blob in the form that the library pushes.
type upload struct {
	blob v1.Descriptor
	open opener
}

func (u upload) Digest() (v1.Hash, error)            { return u.blob.Digest, nil }
func (u upload) Size() (int64, error)                { return u.blob.Size, nil }
func (u upload) MediaType() (types.MediaType, error) { return u.blob.MediaType, nil }
func (u upload) Compressed() (io.ReadCloser, error)  { return u.open() }

// rawManifest is a manifest in the form that the library pushes.
type rawManifest struct{ m *Manifest }

func (r rawManifest) RawManifest() ([]byte, error)        { return r.m.raw, nil }
func (r rawManifest) MediaType() (types.MediaType, error) { return r.m.descriptor.MediaType, nil }
