package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// copyAttachments copies what is attached to a manifest that the destination has, to its platforms, and to the
// attachments in turn. It looks on every run, since a signature may come later than its image.
func (t *transfer) copyAttachments(ctx context.Context, d v1.Descriptor) error {
	if _, seen := t.visited.LoadOrStore(d.Digest, true); seen {
		return nil
	}
	var children []v1.Descriptor
	if d.MediaType.IsIndex() {
		m, err := t.read(ctx, t.to, d) // Reading it at the source would count as a pull.
		if err != nil {
			return err
		}
		children = m.children()
	}
	return cmp.Or(
		t.copyReferrers(ctx, d.Digest),
		each(t.client, []string{".sig", ".att", sbomSuffix}, func(suffix string) error { return t.copyCosignTag(ctx, d.Digest, suffix) }),
		each(t.client, children, func(child v1.Descriptor) error { return t.copyAttachments(ctx, child) }),
	)
}

func (t *transfer) copyReferrers(ctx context.Context, subject v1.Hash) error {
	wanted, err := t.from.referrers(ctx, subject)
	wanted = slices.DeleteFunc(wanted, func(d v1.Descriptor) bool { return d.Digest == v1.Hash{} })
	if len(wanted) == 0 {
		return err
	}
	listed, err := t.to.referrers(ctx, subject)
	if err != nil {
		return err
	}
	return each(t.client, wanted, func(d v1.Descriptor) error {
		if !holds(listed, d) {
			m, err := t.read(ctx, t.from, d)
			if err != nil {
				return unlessNotFound(err) // A fallback tag goes on listing what was deleted.
			}
			if err := t.copyReferrer(ctx, m, subject); err != nil {
				return err
			}
		}
		return t.copyAttachments(ctx, d)
	})
}

// copyReferrer copies a referrer that the destination does not list.
func (t *transfer) copyReferrer(ctx context.Context, m *Manifest, subject v1.Hash) error {
	there, err := find(ctx, t.to, m.descriptor.Digest.String())
	switch {
	case err != nil:
		return err
	case there == nil:
		return t.copyManifest(ctx, m.descriptor)
	case m.Subject == nil || m.Subject.Digest != subject:
		return nil
	}
	return t.put(ctx, m, "") // A run was interrupted before it had listed the manifest.
}

// sbomSuffix ends the one cosign tag that holds a single document. The others have a layer for each signature.
const sbomSuffix = ".sbom"

// copyCosignTag copies what cosign has attached to a digest under a tag with this suffix.
// The destination may have signatures that the source lacks, since its owner may sign too. Those stay.
func (t *transfer) copyCosignTag(ctx context.Context, subject v1.Hash, suffix string) error {
	tag := subject.Algorithm + "-" + subject.Hex + suffix
	d, err := find(ctx, t.from, tag)
	if d == nil {
		return err
	}
	kept, lacking, err := t.compareSignatures(ctx, tag, *d)
	switch {
	case err != nil, kept != nil && lacking == nil:
		return err
	case kept != nil && t.MoveTags && suffix != sbomSuffix:
		return t.putSignatures(ctx, tag, kept, lacking)
	}
	return t.copyTagged(ctx, *d, tag)
}

// compareSignatures returns the signatures under the destination's tag, and those of d that are not among them.
// It returns none if the tag may come to stand for d, and lose nothing.
func (t *transfer) compareSignatures(ctx context.Context, tag string, d v1.Descriptor) (kept, lacking []v1.Descriptor, err error) {
	there, err := find(ctx, t.to, tag)
	if there == nil || there.Digest == d.Digest {
		return nil, nil, err
	}
	theirs, err := t.read(ctx, t.to, *there)
	if err != nil {
		return nil, nil, err
	}
	ours, err := t.read(ctx, t.from, d)
	if err != nil {
		return nil, nil, err
	}
	lacking = signaturesBeyond(ours.Layers, theirs.Layers)
	if lacking != nil && signaturesBeyond(theirs.Layers, ours.Layers) == nil {
		return nil, nil, nil
	}
	return theirs.Layers, lacking, nil
}

// signaturesBeyond returns the layers that are not among others. Signatures of one image share their content, and differ in its annotations.
func signaturesBeyond(layers, others []v1.Descriptor) (beyond []v1.Descriptor) {
	for _, layer := range layers {
		if !slices.ContainsFunc(others, func(other v1.Descriptor) bool {
			return other.Digest == layer.Digest && maps.Equal(other.Annotations, layer.Annotations)
		}) {
			beyond = append(beyond, layer)
		}
	}
	return beyond
}

// putSignatures tags a manifest with the signatures that the destination has and those that it lacks, as cosign would after signing.
func (t *transfer) putSignatures(ctx context.Context, tag string, kept, lacking []v1.Descriptor) error {
	if err := t.copyBlobs(ctx, lacking); err != nil {
		return err
	}
	layers, settings := slices.Concat(kept, lacking), v1.ConfigFile{RootFS: v1.RootFS{Type: "layers"}}
	for _, layer := range layers {
		settings.RootFS.DiffIDs = append(settings.RootFS.DiffIDs, layer.Digest) // cosign does not compress them.
	}
	rawConfig, _ := json.Marshal(settings) // Neither type has a field that could fail.
	config := describe(types.OCIConfigJSON, rawConfig)
	raw, _ := json.Marshal(v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: config, Layers: layers})
	if err := t.to.putBlob(ctx, config, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(rawConfig)), nil }); err != nil {
		return err
	}
	return t.put(ctx, &Manifest{descriptor: describe(types.OCIManifestSchema1, raw), raw: raw}, tag)
}

func describe(mediaType types.MediaType, content []byte) v1.Descriptor {
	digest, size, _ := v1.SHA256(bytes.NewReader(content)) // Reading from memory cannot fail.
	return v1.Descriptor{MediaType: mediaType, Digest: digest, Size: size}
}
