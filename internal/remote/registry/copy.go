package registry

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Pair is one thing to copy. Each side is a reference as ParseReference reads it. A destination with neither tag nor
// digest takes those of the source.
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
	// Progress may be nil. It is called by one goroutine at a time, and must be quick.
	Progress func(Progress)
}

// Copy copies each source to its destination, with all platforms, signatures and other referrers. It returns an
// outcome for each pair, in their order.
func (c *Client) Copy(ctx context.Context, pairs []Pair, options CopyOptions) []Outcome {
	return c.run(ctx, plan(pairs), options, func(t *transfer) (err error) {
		if t.from, err = c.Repository(t.source, false); err != nil {
			return err
		}
		if t.to, err = c.Repository(t.destination, false); err != nil {
			return err
		}
		root, err := t.from.Resolve(ctx, t.source.version())
		if err != nil {
			return err
		}
		return t.copy(ctx, root)
	})
}

// task is a pair that has been read, and compared with the others.
type task struct {
	Pair
	source, destination Reference
	// yieldsTag means that another task names the destination's tag too, and goes first.
	yieldsTag bool
	err       error
}

func plan(pairs []Pair) []*task {
	tasks := make([]*task, len(pairs))
	claims := map[Reference][]*task{}
	for i, pair := range pairs {
		t := readPair(pair)
		tasks[i] = t
		if t.err == nil {
			claim := Reference{Name: t.destination.Name, Tag: cmp.Or(t.destination.Tag, t.destination.Digest)}
			claims[claim] = append(claims[claim], t)
		}
	}
	for _, rivals := range claims {
		settle(rivals)
	}
	return tasks
}

func readPair(pair Pair) *task {
	source, sourceErr := ParseReference(pair.Source)
	destination, destinationErr := ParseReference(pair.Destination)
	if source.Tag == "" && source.Digest == "" {
		source.Tag = source.version()
	}
	if destination.Tag == "" && destination.Digest == "" {
		destination.Tag, destination.Digest = source.Tag, source.Digest
	}
	t := &task{Pair: pair, source: source, destination: destination, err: cmp.Or(sourceErr, destinationErr)}
	if t.err != nil {
		t.Pair = Pair{network.Redact(pair.Source), network.Redact(pair.Destination)}
	}
	return t
}

// settle decides among tasks that want one tag. A cluster may well run app:1, app:1@a and app:1@b. Then the
// reference that depends on the tag goes first, or else the same one on every run.
func settle(rivals []*task) {
	slices.SortStableFunc(rivals, func(a, b *task) int { return cmp.Compare(a.destination.Digest, b.destination.Digest) })
	owner := rivals[0]
	clash := slices.IndexFunc(rivals, func(t *task) bool {
		return t.source.Name != owner.source.Name || t.destination.Digest == "" && t.source.version() != owner.source.version()
	})
	for _, t := range rivals {
		t.yieldsTag = t.destination != owner.destination
		if clash >= 0 {
			t.err = network.About(t.destination.String(),
				network.Errorf(network.TwoSources, "both %s and %s would be copied there", owner.source, rivals[clash].source))
		}
	}
}

// run is what the transfers of one call share.
type run struct {
	CopyOptions
	// ownNames has the repositories of Own.
	ownNames []string
	parallel int
	// requests bounds the small requests, and uploads the blobs under way. Who holds a slot waits for no other.
	requests, uploads slots
	locks             locks

	mutex    sync.Mutex
	progress Progress
}

// run does the tasks. A task that owns a tag goes before those that yield it.
func (c *Client) run(ctx context.Context, tasks []*task, options CopyOptions, do func(*transfer) error) []Outcome {
	parallel := c.options.Parallel
	r := &run{
		CopyOptions: options, ownNames: namesOf(options.Own), parallel: parallel, requests: make(slots, 2*parallel), uploads: make(slots, parallel),
		progress: Progress{Total: len(tasks)},
	}
	outcomes := make([]Outcome, len(tasks))
	var owners, others []*transfer
	for i, task := range tasks {
		outcomes[i].Pair = task.Pair
		t := &transfer{run: r, task: task, outcome: &outcomes[i]}
		if task.yieldsTag {
			others = append(others, t)
		} else {
			owners = append(owners, t)
		}
	}
	for _, transfers := range [][]*transfer{owners, others} {
		_ = each(transfers, parallel, func(t *transfer) error {
			t.outcome.Err = cmp.Or(t.err, ctx.Err())
			if t.outcome.Err == nil {
				t.outcome.Err = r.locks.with(ctx, "task "+t.destination.String(), func() error { return do(t) })
			}
			r.report(1, 0)
			return nil
		})
	}
	return outcomes
}

// report adds to the progress.
func (r *run) report(done, bytes int) {
	if r.Progress == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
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

// each calls do for every item, so many at once, and returns the first error. A failure stops no other call, since
// what those bring need not be copied again.
func each[T any](items []T, parallel int, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// slots bounds how many do something at once.
type slots chan struct{}

func (s slots) with(ctx context.Context, do func() error) error {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// locks has one lock for each name.
type locks struct{ byName sync.Map }

func (l *locks) with(ctx context.Context, name string, do func() error) error {
	lock, _ := l.byName.LoadOrStore(name, make(slots, 1))
	return lock.(slots).with(ctx, do)
}
