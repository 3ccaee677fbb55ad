package registry

import (
	"encoding/json"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Manifest describes an image, an artifact or an index.
type Manifest struct {
	Config    *v1.Descriptor  `json:"config"`
	Layers    []v1.Descriptor `json:"layers"`
	Manifests []v1.Descriptor `json:"manifests"`
	// Subject is what a referrer, such as a signature, is about.
	Subject *v1.Descriptor `json:"subject"`

	descriptor v1.Descriptor
	raw        []byte
}

func parseManifest(descriptor v1.Descriptor, raw []byte) (*Manifest, error) {
	if descriptor.MediaType.IsSchema1() {
		return nil, network.Errorf(network.Invalid, "it has a manifest of schema 1, which container runtimes no longer pull")
	}
	m := &Manifest{raw: raw, descriptor: v1.Descriptor{MediaType: descriptor.MediaType, Digest: descriptor.Digest, Size: int64(len(raw))}}
	if err := json.Unmarshal(raw, m); err != nil {
		return nil, network.Errorf(network.Invalid, "the manifest %s cannot be read: %v", descriptor.Digest, err)
	}
	if slices.ContainsFunc(m.parts(), func(part v1.Descriptor) bool { return part.Digest == v1.Hash{} || part.Size < 0 }) {
		return nil, network.Errorf(network.Invalid, "the manifest %s has a part with no digest or size", descriptor.Digest)
	}
	return m, nil
}

// RawManifest returns the bytes of the manifest, for the library to push.
func (m *Manifest) RawManifest() ([]byte, error) { return m.raw, nil }

// MediaType returns the type with which the library pushes the manifest.
func (m *Manifest) MediaType() (types.MediaType, error) { return m.descriptor.MediaType, nil }

func (m *Manifest) parts() []v1.Descriptor {
	parts := slices.Concat(m.Manifests, m.Layers)
	if m.Config != nil {
		parts = append(parts, *m.Config)
	}
	return parts
}

// children returns the manifests of an index.
func (m *Manifest) children() []v1.Descriptor {
	return slices.DeleteFunc(slices.Clone(m.Manifests), func(part v1.Descriptor) bool { return !isManifest(part) })
}

// blobs returns the other parts, except layers whose licence forbids copying them.
func (m *Manifest) blobs() []v1.Descriptor {
	children := m.children()
	return slices.DeleteFunc(m.parts(), func(part v1.Descriptor) bool {
		return holds(children, part) || len(part.URLs) > 0 && !part.MediaType.IsDistributable()
	})
}

// isManifest reports whether an entry of an index is a manifest. Build caches list blobs there.
func isManifest(d v1.Descriptor) bool {
	return d.MediaType.IsIndex() || strings.Contains(string(d.MediaType), ".manifest.")
}

func holds(list []v1.Descriptor, d v1.Descriptor) bool {
	return slices.ContainsFunc(list, func(other v1.Descriptor) bool { return other.Digest == d.Digest })
}
