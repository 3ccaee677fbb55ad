package registry

import "context"

// Pair is one thing to copy. Each side is a reference as ParseReference reads it. A destination with neither tag nor
// digest takes those of the source.
type Pair struct{ Source, Destination string }

// Outcome says what became of a pair.
type Outcome struct {
	Pair
	// Digest is that of the source's manifest, if it came to be known.
	Digest string
	// Copied is false if the destination had everything.
	Copied bool
	// Bytes counts the blobs that were sent. One that several pairs share counts for one of them.
	Bytes int64
	// Attachments counts the signatures and other referrers, whether copied or already there.
	Attachments int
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
	// Finished is the pair that has just ended. It is nil if only Bytes has grown.
	Finished *Outcome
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
