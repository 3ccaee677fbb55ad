package registry

import (
	"cmp"
	"context"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// copyTagged copies a manifest and tags it. It fails before it copies if the tag is taken.
func (t *transfer) copyTagged(ctx context.Context, d v1.Descriptor, tag string) error {
	done, err := t.checkTag(ctx, d, tag)
	refused := network.KindOf(err) == network.NotAllowed
	if done || err != nil && !refused {
		return err
	}
	if err := t.copyManifest(ctx, d); err != nil {
		return err
	}
	if refused { // The repository exists by now, which the token at hand does not know.
		if err := t.to.connect(); err != nil {
			return err
		}
	}
	// The copy may have taken minutes, and no tag is written unseen.
	if done, err = t.checkTag(ctx, d, tag); done || err != nil {
		return err
	}
	m, err := t.read(ctx, t.to, d)
	if err != nil {
		return err
	}
	return t.put(ctx, m, tag)
}

// checkTag reports whether the tag stands for d already, and fails if it may not be made to.
func (t *transfer) checkTag(ctx context.Context, d v1.Descriptor, tag string) (done bool, err error) {
	there, err := t.find(ctx, t.to, tag)
	switch {
	case there == nil:
		return false, err
	case there.Digest == d.Digest:
		return true, nil
	}
	kind := network.TagTaken
	if _, isRegistry := t.to.(*Repository); isRegistry && slices.Contains(t.ownNames, t.destination.Name) {
		kind = network.OwnTag
	} else if t.MoveTags {
		return false, nil
	}
	return false, network.About(t.to.String()+":"+tag, network.Errorf(kind, "it is %s, and the source is %s", there.Digest, d.Digest))
}

// copyPinned copies to name:tag@digest. It sets the tag where it can, since registries clean up what has none.
// But others pull by that tag alone, so it must stand for what it does at the source.
func (t *transfer) copyPinned(ctx context.Context, d v1.Descriptor) error {
	current, err := t.find(ctx, t.from, cmp.Or(t.source.Tag, t.destination.Tag))
	if err != nil {
		return err
	}
	if current != nil && current.Digest == d.Digest {
		err := t.copyTagged(ctx, d, t.destination.Tag)
		if kind := network.KindOf(err); kind != network.TagTaken && kind != network.OwnTag {
			return err
		}
	}
	t.outcome.TagLeft = true
	return t.copyManifest(ctx, d)
}
