package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// The ways in which a remote says no.
var (
	ErrDenied    = errors.New("the credentials do not allow it")
	ErrRefused   = errors.New("the remote refused the push")
	ErrContended = errors.New("another push came first")
	ErrNested    = errors.New("one branch cannot lie below another")
	// ErrUnsigned is a kind of ErrRefused.
	ErrUnsigned = fmt.Errorf("%w, since it wants signed commits", ErrRefused)
)

// online runs a command that talks to the remote, and again while that cannot be reached.
// That is safe for a push too: one that had got through finds the refs up to date.
func online(ctx context.Context, repository git.Runner, args ...string) (output string, err error) {
	err = network.Unattended.Retry(ctx, func() error {
		output, err = repository.Run(ctx, args...)
		switch {
		case err == nil:
			return nil
		case says(err, "error: 429", "HTTP 429"):
			return network.Temporary(err, rateLimitWait)
		case git.Explain(err).Kind == network.Unreachable:
			return network.Temporary(err, 0)
		}
		return err
	})
	return output, classify(err)
}

// rateLimitWait stands in for Retry-After, which Git does not pass on.
const rateLimitWait = time.Minute

// classify wraps an error in the reason for which the remote has refused, if it has.
func classify(err error) error {
	switch {
	case git.Explain(err).Kind == network.NotAllowed && !says(err, "[remote rejected]"):
		return fmt.Errorf("%w: %w", ErrDenied, err)
	case says(err, "cannot lock ref", "(fetch first)", "(non-fast-forward)", "(stale info)"):
		return fmt.Errorf("%w: %w", ErrContended, err)
	case says(err, "verified signatures"):
		return fmt.Errorf("%w: %w", ErrUnsigned, err)
	case says(err, "[remote rejected]") && !says(err, "Internal Server Error", "error in commit_refs"):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	default:
		return err
	}
}

// blames reports whether GitHub names a ref as the one whose rule a push breaks.
func blames(err error, ref string) bool {
	return says(err, "violations found for "+ref+".", "update failed for "+ref+".")
}

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
