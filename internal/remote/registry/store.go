package registry

import (
	"context"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// store is one end of a copy: a repository in a registry, or in an OCI layout.
type store interface {
	String() string
	Resolve(ctx context.Context, version string) (v1.Descriptor, error)
	Blob(ctx context.Context, blob v1.Descriptor) (io.ReadCloser, error)
	manifest(ctx context.Context, d v1.Descriptor) (*Manifest, error)
	referrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error)
	// putBlob calls open only if the store lacks the blob.
	putBlob(ctx context.Context, blob v1.Descriptor, open opener) error
	// putManifest writes m under a tag, or else under its digest.
	putManifest(ctx context.Context, m *Manifest, tag string) error
	// connect starts afresh with the store's access.
	connect() error
}

type opener func() (io.ReadCloser, error)
