package registry

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// mender makes a layout whole. A copy takes a manifest that is there for proof of its parts,
// as a registry allows. A folder may have lost one since, and nothing can be fetched where it is loaded.
type mender struct {
	client *Client
	layout *layout
	// isWhole has the digests that have been checked, with all their parts.
	isWhole map[v1.Hash]bool
}

// mend checks all that the index lists, and gets what is missing or damaged from its origin, by its digest.
func (m *mender) mend(ctx context.Context) (first error) {
	for _, d := range slices.Clone(m.layout.index.Manifests) {
		origin, err := ParseReference(cmp.Or(d.Annotations[sourceAnnotation], d.Annotations[subjectAnnotation], d.Annotations[tagAnnotation]))
		if err != nil {
			continue // Another program has listed it, and Load will not read it.
		}
		from, err := m.client.Repository(origin, false)
		if err == nil {
			err = m.manifest(ctx, from, layoutStore{m.layout, origin.Name}, d)
		}
		if err != nil && first == nil {
			first = network.Errorf(cmp.Or(network.KindOf(err), network.Local), "a part of %s is missing or damaged, and cannot be fetched again: %v", origin, err)
		}
	}
	return first
}

func (m *mender) manifest(ctx context.Context, from *Repository, to layoutStore, d v1.Descriptor) error {
	if m.isWhole[d.Digest] {
		return nil
	}
	manifest, err := to.manifest(ctx, d)
	if err != nil {
		if manifest, err = from.manifest(ctx, d); err != nil {
			return err
		}
		if err := to.write(blobFile(d.Digest), bytes.NewReader(manifest.raw)); err != nil {
			return err
		}
	}
	for _, child := range manifest.children() {
		if err := m.manifest(ctx, from, to, child); err != nil {
			return err
		}
	}
	for _, blob := range manifest.blobs() {
		if err := m.blob(ctx, from, to, blob); err != nil {
			return err
		}
	}
	m.isWhole[d.Digest] = true
	return nil
}

func (m *mender) blob(ctx context.Context, from *Repository, to layoutStore, blob v1.Descriptor) error {
	if m.isWhole[blob.Digest] || ctx.Err() != nil {
		return ctx.Err()
	}
	content, err := to.Blob(ctx, blob)
	if err == nil {
		_, err = io.Copy(io.Discard, content)
		_ = content.Close()
	}
	if err != nil {
		_ = os.Remove(filepath.Join(to.dir, blobFile(blob.Digest))) // putBlob would go by its size.
		err = to.putBlob(ctx, blob, func() (io.ReadCloser, error) { return from.Blob(ctx, blob) })
	}
	m.isWhole[blob.Digest] = err == nil
	return err
}
