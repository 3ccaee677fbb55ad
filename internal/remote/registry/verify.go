package registry

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/flux-transform/flux-transform/internal/memo"
)

// Presence says whether a registry has a reference.
type Presence struct {
	// Err is nil if it is there. Else network.KindOf tells NotFound, NotAllowed, Unreachable and Invalid apart.
	Err error
}

// Verify asks for each reference as a runtime would: by its digest if it has one. It pulls nothing, and returns an
// answer for each, in their order.
func (c *Client) Verify(ctx context.Context, references []string) []Presence {
	answers := make([]Presence, len(references))
	var asked memo.Map[string, error]
	var group errgroup.Group
	group.SetLimit(c.options.Parallel)
	for i, text := range references {
		group.Go(func() error {
			answers[i].Err = asked.Get(text, func() error { return c.verify(ctx, text) })
			return nil
		})
	}
	_ = group.Wait()
	return answers
}

func (c *Client) verify(ctx context.Context, text string) error {
	ref, err := ParseReference(text)
	if err == nil {
		_, err = c.Repository(ref, false).Resolve(ctx, ref.version())
	}
	return err
}
