package registry

import (
	"cmp"
	"context"
	"io"
	"sync"
)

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
			r.report(0, t.outcome)
			return nil
		})
	}
	return outcomes
}

func (r *run) report(bytes int, finished *Outcome) {
	if r.Progress == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.progress.Bytes += int64(bytes)
	r.progress.Finished = finished
	if finished != nil {
		r.progress.Done++
	}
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
		r.run.report(n, nil)
	}
	return n, err
}
