package network

import (
	"context"
	"errors"
	"io"
	"time"
)

// watch cancels a request once nothing has moved for a while. A bound on the whole time would not suit large layers.
type watch struct {
	parent, ctx context.Context
	cancel      context.CancelFunc
	timer       *time.Timer
	silence     time.Duration
}

func newWatch(parent context.Context, silence time.Duration) *watch {
	ctx, cancel := context.WithCancel(parent)
	return &watch{parent, ctx, cancel, time.AfterFunc(silence, cancel), silence}
}

func (w *watch) end() {
	w.timer.Stop()
	w.cancel()
}

// explain gives err its kind. A transfer that was under way is always worth another try.
func (w *watch) explain(err error, underWay bool) error {
	if w.parent.Err() != nil {
		return w.parent.Err()
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if lacksTLS(err) {
		return err
	}
	failure := broken(err)
	if w.ctx.Err() != nil {
		failure = Errorf(Unreachable, "the server sent nothing for %s", w.silence)
	}
	failure.Temporary = failure.Temporary || underWay
	return failure
}

type sentBody struct {
	io.ReadCloser
	watch *watch
}

func (b sentBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.silence)
	return b.ReadCloser.Read(p)
}

type receivedBody struct {
	io.ReadCloser
	watch *watch
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.silence)
	n, err := b.ReadCloser.Read(p)
	b.watch.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watch.explain(err, true)
	}
	return n, err
}

func (b receivedBody) Close() error {
	defer b.watch.end()
	return b.ReadCloser.Close()
}
