package publish

import (
	"context"
	"errors"
	"fmt"
	"regexp"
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

// online runs a command that talks to the remote, and again after a failure of the server or the network.
// That is safe for a push too: one that had got through finds the refs up to date.
func online(ctx context.Context, repository git.Runner, args ...string) (output string, err error) {
	err = network.Unattended.Retry(ctx, func() error {
		if output, err = repository.Run(ctx, args...); err == nil {
			return nil
		}
		if temporary, wait := mayPass(err); temporary {
			return network.Temporary(err, wait)
		}
		return err
	})
	return output, classify(err)
}

// Git has one exit code for all of these, so only its message tells them apart.
var (
	passingFailure = regexp.MustCompile(`(?i)(returned error:|HTTP) (408|429|5\d\d)|Internal Server Error|error in commit_refs|RPC failed; curl|early EOF|` +
		`unexpected disconnect|remote end hung up|Empty reply|Connection (reset|closed)|timed out|Could not resolve host|Failed to connect|Couldn't connect`)
	lastingFailure = regexp.MustCompile(`(returned error:|HTTP) (40[0-79]|4[13]\d|42[0-8])|declined|GH0\d\d|not our ref`)
	rateLimit      = regexp.MustCompile(`(returned error:|HTTP) 429`)
)

// rateLimitWait stands in for Retry-After, which Git does not pass on.
const rateLimitWait = time.Minute

func mayPass(err error) (bool, time.Duration) {
	message := err.Error()
	if rateLimit.MatchString(message) {
		return true, rateLimitWait
	}
	return passingFailure.MatchString(message) && !lastingFailure.MatchString(message), 0
}

func classify(err error) error {
	switch {
	case says(err, "returned error: 403", "Authentication failed", "could not read Username", "Permission to ", "Permission denied", "marked as read only"):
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
