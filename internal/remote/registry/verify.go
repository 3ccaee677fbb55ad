package registry

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/flux-transform/flux-transform/internal/memo"
)

// Presence says whether a registry has a reference.
type Presence struct {
	Reference string
	// Digest is set if it is there.
	Digest string
	// Err is nil if it is there. Else network.KindOf tells NotFound, NotAllowed, Unreachable and Invalid apart.
	Err error
}

// Verify asks for each reference as a runtime would: by its digest if it has one. It pulls nothing, and returns an
// answer for each, in their order.
func (c *Client) Verify(ctx context.Context, references []string) []Presence {
	answers := make([]Presence, len(references))
	var asked memo.Map[string, string]
	var group errgroup.Group
	group.SetLimit(c.options.Parallel)
	for i, text := range references {
		group.Go(func() error {
			digest, err := asked.Try(ctx, text, func() (string, error) { return c.resolve(ctx, text) })
			answers[i] = Presence{text, digest, err}
			return nil
		})
	}
	_ = group.Wait()
	return answers
}

func (c *Client) resolve(ctx context.Context, text string) (digest string, err error) {
	ref, err := ParseReference(text)
	if err != nil {
		return "", err
	}
	repository, err := c.Repository(ref, false)
	if err != nil {
		return "", err
	}
	found, err := repository.Resolve(ctx, ref.version())
	if err != nil {
		return "", err
	}
	return found.Digest.String(), nil
}
