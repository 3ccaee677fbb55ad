package registry

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/memo"
)

// Verify asks for each reference as a runtime would: by its digest if it has one. It pulls nothing, and returns an
// error for each, in their order: nil if it is there, or else of the kind NotFound, NotAllowed, Unreachable or Invalid.
func (c *Client) Verify(ctx context.Context, references []string) (answers []error) {
	var asked memo.Map[string, error]
	ask := func(text string) error {
		return asked.Get(text, func() error {
			ref, err := ParseReference(text)
			if err == nil {
				_, err = c.Repository(ref, false).Resolve(ctx, ref.version())
			}
			return err
		})
	}
	_ = each(c, references, ask) // All answers are remembered, and are collected next.
	for _, text := range references {
		answers = append(answers, ask(text))
	}
	return answers
}
