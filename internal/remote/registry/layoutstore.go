package registry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// layoutStore is one repository in a layout. All of them share the blobs.
type layoutStore struct {
	*layout
	name string
}

func blobFile(digest v1.Hash) string { return filepath.Join("blobs", digest.Algorithm, digest.Hex) }

func (s layoutStore) String() string { return s.name }

func (s layoutStore) connect() error { return nil }

func (s layoutStore) Resolve(_ context.Context, version string) (v1.Descriptor, error) {
	if tagged := s.entries(tagAnnotation, s.name+":"+version); len(tagged) > 0 {
		return tagged[0], nil
	}
	if digest, err := v1.NewHash(version); err == nil {
		if size, ok := s.size(digest); ok {
			return v1.Descriptor{Digest: digest, Size: size}, nil
		}
	}
	return v1.Descriptor{}, network.About(s.dir, network.Errorf(network.NotFound, "it lacks %s of %s", version, s.name))
}

func (s layoutStore) size(digest v1.Hash) (int64, bool) {
	info, err := os.Stat(filepath.Join(s.dir, blobFile(digest)))
	if err != nil {
		return 0, false
	}
	return info.Size(), true
}

func (s layoutStore) Blob(_ context.Context, blob v1.Descriptor) (io.ReadCloser, error) {
	file, err := os.Open(filepath.Join(s.dir, blobFile(blob.Digest)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, network.About(s.dir, network.Errorf(network.Invalid, "the layout is incomplete: it lacks %s", blobFile(blob.Digest)))
	}
	if err != nil {
		return nil, network.About(s.dir, err)
	}
	return checked(file, blob), nil
}

func (s layoutStore) manifest(ctx context.Context, d v1.Descriptor) (*Manifest, error) {
	content, err := s.Blob(ctx, d)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	raw, err := io.ReadAll(content)
	if err != nil {
		return nil, network.About(s.dir, err)
	}
	m, err := parseManifest(d, raw)
	return m, network.About(s.dir, err)
}

func (s layoutStore) referrers(_ context.Context, subject v1.Hash) ([]v1.Descriptor, error) {
	return s.entries(subjectAnnotation, s.name+"@"+subject.String()), nil
}

func (s layoutStore) putBlob(ctx context.Context, blob v1.Descriptor, open opener) error {
	if size, ok := s.size(blob.Digest); ok && size == blob.Size {
		return nil
	}
	return network.About(s.name, s.options.Retry(ctx, func() error {
		content, err := open()
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		return s.write(blobFile(blob.Digest), content)
	}))
}

func (s layoutStore) putManifest(_ context.Context, m *Manifest, tag string) error {
	err := s.write(blobFile(m.descriptor.Digest), bytes.NewReader(m.raw))
	if err == nil && m.Subject != nil {
		err = s.add(m.descriptor, subjectAnnotation, s.name+"@"+m.Subject.Digest.String())
	}
	if err == nil && tag != "" {
		err = s.add(m.descriptor, tagAnnotation, s.name+":"+tag)
	}
	return network.About(s.dir, err)
}
