package registry

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// transfer copies one pair.
type transfer struct {
	*run
	Outcome
	source, destination Reference
	from                source
	to                  store

	// manifests has those that were read, and visited those whose attachments were copied. The key is the digest.
	manifests memo.Map[v1.Hash, *Manifest]
	visited   sync.Map
	wrote     atomic.Bool
	sent      atomic.Int64
}

// copy brings a manifest to the destination with its parts, its tag and its attachments.
func (t *transfer) copy(ctx context.Context, root v1.Descriptor) error {
	if want := t.destination.Digest; want != "" && want != root.Digest.String() {
		return network.About(t.source.String(), network.Errorf(network.WrongDigest, "it is %s, and the destination names %s", root.Digest, want))
	}
	var err error
	switch {
	case t.destination.Tag == "":
		err = t.copyManifest(ctx, root)
	case t.destination.Digest == "":
		err = t.copyTagged(ctx, root, t.destination.Tag)
	default:
		err = t.copyPinned(ctx, root)
	}
	if err != nil {
		return err
	}
	return t.copyAttachments(ctx, root)
}

// copyManifest writes a manifest under its digest, after its parts, unless it is there.
func (t *transfer) copyManifest(ctx context.Context, d v1.Descriptor) error {
	defer t.lock("manifest " + t.to.String() + "@" + d.Digest.String())()
	there, err := find(ctx, t.to, d.Digest.String())
	// Some registries refuse to be asked about a repository that is still to be made. The write then shows whether we may.
	if there != nil || err != nil && network.KindOf(err) != network.NotAllowed {
		return err
	}
	m, err := t.read(ctx, t.from, d)
	if err == nil {
		err = each(t.client, m.children(), func(child v1.Descriptor) error { return t.copyManifest(ctx, child) })
	}
	if err == nil {
		err = t.copyBlobs(ctx, m.blobs())
	}
	if err != nil {
		return err
	}
	return t.put(ctx, m, "")
}

// copyBlobs copies those blobs that the destination lacks.
func (t *transfer) copyBlobs(ctx context.Context, blobs []v1.Descriptor) error {
	return each(t.client, blobs, func(blob v1.Descriptor) error {
		defer t.lock("blob " + blob.Digest.String())()
		defer t.client.uploads.Take()()
		var opened atomic.Bool
		err := t.to.putBlob(ctx, blob, func() (io.ReadCloser, error) {
			content, err := t.from.Blob(ctx, blob)
			if err != nil {
				return nil, err
			}
			opened.Store(true)
			return reportingReader{content, t.run}, nil
		})
		if network.KindOf(err) == network.WrongDigest { // The source is at fault, and the error names the destination.
			return network.About(t.source.String(), wrongContent(blob.Digest.String()))
		}
		if err == nil && opened.Load() {
			t.wrote.Store(true)
			t.sent.Add(blob.Size)
		}
		return err
	})
}

// put writes a manifest under a tag, or else under its digest.
func (t *transfer) put(ctx context.Context, m *Manifest, tag string) error {
	if m.Subject != nil { // The list under a fallback tag is read, changed and written.
		defer t.lock("referrers " + t.to.String() + "@" + m.Subject.Digest.String())()
	}
	err := t.to.putManifest(ctx, m, tag)
	if err == nil {
		t.wrote.Store(true)
	}
	return err
}

// read reads a manifest once, from whichever store is asked first.
func (t *transfer) read(ctx context.Context, s source, d v1.Descriptor) (*Manifest, error) {
	return t.manifests.Try(ctx, d.Digest, func() (*Manifest, error) { return s.Manifest(ctx, d) })
}

// find returns what a version stands for, or nil if the store lacks it.
func find(ctx context.Context, s source, version string) (*v1.Descriptor, error) {
	found, err := s.Resolve(ctx, version)
	return found, unlessNotFound(err)
}

// unlessNotFound returns err, or nil if its kind is NotFound.
func unlessNotFound(err error) error {
	if network.KindOf(err) == network.NotFound {
		return nil
	}
	return err
}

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
	if repository, ok := t.to.(*Repository); ok && refused {
		repository.reconnect() // It exists by now, and the old token does not allow reading it.
	}
	// The copy may have taken minutes, so the tag is checked again.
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
	there, err := find(ctx, t.to, tag)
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
	current, err := find(ctx, t.from, cmp.Or(t.source.Tag, t.destination.Tag))
	if err != nil {
		return err
	}
	if current != nil && current.Digest == d.Digest {
		err := t.copyTagged(ctx, d, t.destination.Tag)
		if kind := network.KindOf(err); kind != network.TagTaken && kind != network.OwnTag {
			return err
		}
	}
	t.TagLeft = true
	return t.copyManifest(ctx, d)
}
