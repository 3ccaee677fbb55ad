package registry

import (
	"cmp"
	"context"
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
	var transfers []*transfer
	var expected []string
	for _, source := range sources {
		t := newTransfer(Pair{source, source})
		t.Destination = ""
		transfers, expected = append(transfers, t), append(expected, t.Source)
	}
	if err := l.expect(expected, options.Own); err != nil {
		return nil, network.About(dir, err)
	}
	_ = c.repair(ctx, l, options.ReadChart) // The copies read what is there. What cannot be repaired may yet be replaced by them.
	outcomes := c.run(ctx, transfers, options, func(t *transfer) error {
		t.from, t.to = c.originOf(ctx, t.source, options.ReadChart), layoutStore{l, t.source.Name}
		root, err := t.from.Resolve(ctx, t.source.version())
		if err != nil {
			return err
		}
		if err := t.copy(ctx, *root); err != nil {
			return err
		}
		if t.TagLeft { // An earlier run may have set it, and Load would then set it too.
			l.untag(*root, t.source.Name+":"+t.source.Tag)
		}
		return network.About(dir, l.add(*root, sourceAnnotation, t.Source))
	})
	if err := l.writeIndex(); err != nil || ctx.Err() != nil {
		return outcomes, network.About(dir, err)
	}
	return outcomes, network.About(dir, c.repair(ctx, l, options.ReadChart))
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
	var transfers []*transfer
	for _, source := range sources {
		if mapped, err := destination(source); err != nil {
			transfers = append(transfers, &transfer{Outcome: Outcome{Pair: Pair{Source: source}, Err: network.About(source, err)}})
		} else if mapped != "" {
			transfers = append(transfers, newTransfer(Pair{source, mapped}))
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

// repair checks all that a layout's index lists, and gets what is missing or damaged from its origin, by its digest.
// A copy takes a manifest that is there for proof of its parts, as a registry allows, but a folder may have lost one.
func (c *Client) repair(ctx context.Context, l *layout, readChart ChartReader) (first error) {
	shared := &run{client: c}
	for _, d := range l.index.Manifests {
		origin, err := parseSource(labelOf(d).value)
		if err != nil {
			continue // Another program has listed it, and Load will not read it.
		}
		t := &transfer{run: shared, source: origin, from: c.originOf(ctx, origin, readChart), to: layoutStore{l, origin.Name}}
		if err := t.repair(ctx, d); err != nil && first == nil {
			first = network.Errorf(cmp.Or(network.KindOf(err), network.Local), "a part of %s is missing or damaged, and cannot be fetched again: %v", origin, err)
		}
	}
	return first
}

func (t *transfer) repair(ctx context.Context, d v1.Descriptor) error {
	if _, seen := t.visited.LoadOrStore(d.Digest, true); seen || ctx.Err() != nil {
		return ctx.Err()
	}
	m, err := t.to.Manifest(ctx, d)
	if err != nil {
		if m, err = t.from.Manifest(ctx, d); err == nil {
			err = t.to.putManifest(ctx, m, "")
		}
	}
	if err != nil {
		return err
	}
	return cmp.Or(each(t.client, m.children(), func(child v1.Descriptor) error { return t.repair(ctx, child) }), t.copyBlobs(ctx, m.blobs()))
}
