package registry

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Pair is one thing to copy. Each side is a reference as ParseReference reads it, and the source may also be a chart of
// an HTTP repository, as URL/NAME:TAG. A destination with neither tag nor digest takes those of the source.
type Pair struct{ Source, Destination string }

// Outcome says what became of a pair.
type Outcome struct {
	Pair
	// Copied is false if the destination had everything.
	Copied bool
	// Bytes counts the blobs that were sent. One that several pairs share counts for one of them.
	Bytes int64
	// TagLeft is set where a destination name:tag@digest is there by its digest, and the tag stands for another,
	// there or at the source. That is no failure, since whoever pulls it goes by the digest.
	TagLeft bool
	// Err is nil, a *network.Error, or the error of the context.
	Err error
}

// Progress is the state of a whole call.
type Progress struct {
	Done, Total int
	// Bytes counts what was sent so far.
	Bytes int64
}

// CopyOptions are the options of Copy, Save and Load.
type CopyOptions struct {
	// MoveTags allows moving a tag that the destination has with another digest.
	MoveTags bool
	// Own has the references that are in use as they are written. No tag is moved in their repositories, since those may
	// be the user's own. Save records them for Load.
	Own []string
	// ReadChart must be set if a source is a chart of an HTTP repository, or a layout that is saved into has one.
	ReadChart ChartReader
	// Progress may be nil. It is called by one goroutine at a time, and must be quick.
	Progress func(Progress)
}

// Copy copies each source to its destination, with all platforms, signatures and other referrers. It returns an
// outcome for each pair, in their order.
func (c *Client) Copy(ctx context.Context, pairs []Pair, options CopyOptions) []Outcome {
	var transfers []*transfer
	for _, pair := range pairs {
		transfers = append(transfers, newTransfer(pair))
	}
	return c.run(ctx, transfers, options, func(t *transfer) error {
		t.from, t.to = c.originOf(ctx, t.source, options.ReadChart), c.Repository(t.destination, false)
		root, err := t.from.Resolve(ctx, t.source.version())
		if err != nil {
			return err
		}
		return t.copy(ctx, *root)
	})
}

// newTransfer reads a pair. If it cannot, the transfer has failed already.
func newTransfer(pair Pair) *transfer {
	source, sourceErr := parseSource(pair.Source)
	destination, destinationErr := parseSource(pair.Destination)
	if source.Tag == "" && source.Digest == "" {
		source.Tag = source.version()
	}
	if destination.Tag == "" && destination.Digest == "" {
		destination.Tag, destination.Digest = source.Tag, source.Digest
	}
	t := &transfer{Outcome: Outcome{Pair: pair, Err: cmp.Or(sourceErr, destinationErr)}, source: source, destination: destination}
	if t.Err != nil {
		t.Pair = Pair{network.Redact(pair.Source), network.Redact(pair.Destination)}
	}
	return t
}

// orderContenders sorts transfers that want one tag, and fails them all if their sources clash. A cluster may well run
// app:1, app:1@a and app:1@b. Then the reference that depends on the tag goes first, or else the same one on every run.
func orderContenders(contenders []*transfer) {
	slices.SortStableFunc(contenders, func(a, b *transfer) int { return cmp.Compare(a.destination.Digest, b.destination.Digest) })
	first := contenders[0].source
	firstName, _ := imageref.CutWeb(first.Name) // Both schemes lead to one repository.
	clash := slices.IndexFunc(contenders, func(t *transfer) bool {
		name, _ := imageref.CutWeb(t.source.Name)
		return name != firstName || t.destination.Digest == "" && t.source.version() != first.version()
	})
	if clash < 0 {
		return
	}
	for _, t := range contenders {
		t.Err = network.About(t.destination.String(), network.Errorf(network.TwoSources, "both %s and %s would be copied there", first, contenders[clash].source))
	}
}

// run is what the transfers of one call share.
type run struct {
	CopyOptions
	client *Client
	// ownNames has the repositories of Own.
	ownNames []string
	locks    memo.Map[string, *sync.Mutex]
	progress Progress
}

// lock waits for the lock of a name, and returns the function that unlocks it.
func (r *run) lock(name string) (unlock func()) {
	mutex := r.locks.Get(name, func() *sync.Mutex { return new(sync.Mutex) })
	mutex.Lock()
	return mutex.Unlock
}

// run calls do for each transfer. Those that want one tag take turns.
func (c *Client) run(ctx context.Context, transfers []*transfer, options CopyOptions, do func(*transfer) error) []Outcome {
	r := &run{CopyOptions: options, client: c, ownNames: namesOf(options.Own)}
	claims := map[Reference][]*transfer{}
	for _, t := range transfers {
		if claim := (Reference{Name: t.destination.Name, Tag: cmp.Or(t.destination.Tag, t.destination.Digest)}); t.Err == nil {
			t.run, claims[claim] = r, append(claims[claim], t)
			r.progress.Total++
		}
	}
	_ = each(c, slices.Collect(maps.Values(claims)), func(contenders []*transfer) error {
		orderContenders(contenders)
		for _, t := range contenders {
			if t.Err = cmp.Or(t.Err, ctx.Err()); t.Err == nil {
				t.Err = do(t)
			}
			r.report(1, 0)
		}
		return nil
	})
	outcomes := make([]Outcome, len(transfers))
	for i, t := range transfers {
		outcomes[i] = t.Outcome
		outcomes[i].Copied, outcomes[i].Bytes = t.wrote.Load(), t.sent.Load()
	}
	return outcomes
}

// report adds to the progress.
func (r *run) report(done, bytes int) {
	if r.Progress == nil {
		return
	}
	defer r.lock("progress")()
	r.progress.Bytes += int64(bytes)
	r.progress.Done += done
	r.Progress(r.progress)
}

// reportingReader reports the bytes that pass.
type reportingReader struct {
	io.ReadCloser
	run *run
}

func (r reportingReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if n > 0 {
		r.run.report(0, n)
	}
	return n, err
}

// each calls do for every item, as many at once as the client allows, and returns the first error. A failure stops no other call, since
// what those bring need not be copied again.
func each[T any](c *Client, items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(c.options.Parallel)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}
