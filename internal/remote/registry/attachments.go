package registry

import (
	"cmp"
	"context"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// copyAttachments copies what is attached to a manifest that the destination has, to its platforms, and to the
// attachments in turn. It looks on every run, since a signature may come later than its image.
func (t *transfer) copyAttachments(ctx context.Context, d v1.Descriptor) error {
	if _, seen := t.visited.LoadOrStore(d.Digest, true); seen {
		return nil
	}
	var children []v1.Descriptor
	if d.MediaType.IsIndex() {
		m, err := t.read(ctx, t.to, d) // At the source, this would count as a pull.
		if err != nil {
			return err
		}
		children = m.children()
	}
	return cmp.Or(
		t.copyReferrers(ctx, d.Digest),
		each([]string{".sig", ".att", sbomSuffix}, t.parallel, func(suffix string) error { return t.copyCosignTag(ctx, d.Digest, suffix) }),
		each(children, t.parallel, func(child v1.Descriptor) error { return t.copyAttachments(ctx, child) }),
	)
}

func (t *transfer) copyReferrers(ctx context.Context, subject v1.Hash) error {
	wanted, err := t.referrers(ctx, t.from, subject)
	if len(wanted) == 0 {
		return err
	}
	listed, err := t.referrers(ctx, t.to, subject)
	if err != nil {
		return err
	}
	return each(wanted, t.parallel, func(d v1.Descriptor) error {
		if !holds(listed, d) {
			m, err := t.read(ctx, t.from, d)
			if network.KindOf(err) == network.NotFound {
				return nil // A fallback tag goes on listing what was deleted.
			}
			if err != nil {
				return err
			}
			if err := t.copyReferrer(ctx, m, subject); err != nil {
				return err
			}
		}
		t.attachments.Add(1)
		return t.copyAttachments(ctx, d)
	})
}

func (t *transfer) copyReferrer(ctx context.Context, m *Manifest, subject v1.Hash) error {
	there, err := t.find(ctx, t.to, m.descriptor.Digest.String())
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

func (t *transfer) referrers(ctx context.Context, s store, subject v1.Hash) (found []v1.Descriptor, err error) {
	err = t.requests.with(ctx, func() (err error) {
		found, err = s.referrers(ctx, subject)
		return err
	})
	return slices.DeleteFunc(found, func(d v1.Descriptor) bool { return d.Digest == v1.Hash{} }), err
}
