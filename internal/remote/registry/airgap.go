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

// Save is Copy into the OCI layout in dir, which it makes or adds to. The layout records each source as it is given.
// An outcome's Destination is empty. The error is about the folder as a whole; without one, all that it lists is whole.
func (c *Client) Save(ctx context.Context, sources []string, dir string, options CopyOptions) ([]Outcome, error) {
	l, unlock, err := createLayout(ctx, dir, c.options)
	if err != nil {
		return nil, network.About(dir, err)
	}
	defer unlock()
	pairs := make([]Pair, len(sources))
	for i, source := range sources {
		pairs[i] = Pair{source, source}
	}
	transfers := plan(pairs)
	var expected []string
	for _, t := range transfers {
		t.Destination = ""
		expected = append(expected, t.Source)
	}
	if err := l.expect(expected, options.Own); err != nil {
		return nil, network.About(dir, err)
	}
	mender := &mender{client: c, layout: l, isWhole: map[v1.Hash]bool{}}
	_ = mender.mend(ctx) // The copies read what is there. What cannot be mended may yet be replaced by them.
	outcomes := c.run(ctx, transfers, options, func(t *transfer) error {
		t.from, t.to = c.Repository(t.source, false), layoutStore{l, t.source.Name}
		root, err := t.from.Resolve(ctx, t.source.version())
		if err != nil {
			return err
		}
		if err := t.copy(ctx, *root); err != nil {
			return err
		}
		if t.TagLeft { // An earlier run may have set it, and Load would take that for the origin's word.
			l.untag(*root, t.source.Name+":"+t.source.Tag)
		}
		return network.About(dir, l.add(*root, sourceAnnotation, t.Source))
	})
	if err := l.writeIndex(); err != nil || ctx.Err() != nil {
		return outcomes, network.About(dir, err)
	}
	return outcomes, network.About(dir, mender.mend(ctx))
}

// Load is Copy from the layout that Save wrote in dir. The function gives the destination of a source as Save was given
// it; an empty one leaves that source out. A source that the last Save did not finish fails as NotFound. Outcomes are
// sorted by source. The error is about the folder as a whole.
func (c *Client) Load(ctx context.Context, dir string, destination func(source string) (string, error), options CopyOptions) ([]Outcome, error) {
	l, err := openLayout(dir, c.options)
	if err != nil {
		return nil, network.About(dir, err)
	}
	sources := l.sources()
	if len(sources) == 0 {
		return nil, network.About(dir, network.Errorf(network.NotFound, "nothing was saved in this layout"))
	}
	var pairs []Pair
	unmapped := map[string]error{}
	for _, source := range sources {
		mapped, err := destination(source)
		if err != nil {
			mapped, unmapped[source] = "", network.About(source, err)
		}
		pairs = append(pairs, Pair{source, mapped})
	}
	transfers := plan(slices.DeleteFunc(pairs, func(p Pair) bool { return p.Destination == "" && unmapped[p.Source] == nil }))
	for _, t := range transfers {
		if err := unmapped[t.Source]; err != nil {
			t.Err = err
		}
	}
	options.Own = slices.Concat(options.Own, l.own(), sources) // A source may be in the mirror itself.
	return c.run(ctx, transfers, options, func(t *transfer) error {
		roots := l.find(sourceAnnotation, t.Source)
		if len(roots) == 0 {
			return network.About(t.Source, network.Errorf(network.NotFound, "saving it in %s failed or was interrupted", dir))
		}
		t.from, t.to = layoutStore{l, t.source.Name}, c.Repository(t.destination, false)
		return t.copy(ctx, roots[0])
	}), nil
}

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
		err = m.manifest(ctx, m.client.Repository(origin, false), layoutStore{m.layout, origin.Name}, d)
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
