package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/input/git"
)

const branchPrefix = "refs/heads/"

// Remote is a checkout's origin.
type Remote struct {
	URL string

	checkout *Checkout
	scratch  string
	// tips has single commits with their files. history has whole histories without files.
	tips, history git.Runner
}

// Connect prepares to work with the origin. The caller must close the result.
func (c *Checkout) Connect(ctx context.Context, token Token) (*Remote, error) {
	origin, err := c.git.Run(ctx, "remote", "get-url", "origin")
	if err != nil {
		return nil, err
	}
	settings, err := c.access(ctx, origin, token)
	if err != nil {
		return nil, err
	}
	r := &Remote{URL: origin, checkout: c}
	if r.scratch, err = os.MkdirTemp("", "flux-transform-"); err != nil {
		return nil, err
	}
	runner := c.git.WithEnv("GIT_LITERAL_PATHSPECS=1").WithConfig(append(settings,
		git.Setting{Key: "core.ignoreCase", Value: "false"},
		git.Setting{Key: "maintenance.auto", Value: "false"},
		git.Setting{Key: "protocol.version", Value: "2"}, // Earlier ones cannot fetch a commit by its hash.
	)...)
	for name, repository := range map[string]*git.Runner{"tips": &r.tips, "history": &r.history} {
		*repository = runner.WithEnv("GIT_DIR=" + filepath.Join(r.scratch, name))
		if _, err := repository.Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// Close removes the temporary repositories.
func (r *Remote) Close() { _ = os.RemoveAll(r.scratch) } // What stays behind holds no credential.

// branchRef returns the ref of a branch, if Git allows its name.
func (r *Remote) branchRef(ctx context.Context, branch string) (string, error) {
	_, valid, err := r.tips.Ask(ctx, "check-ref-format", branchPrefix+branch)
	if err == nil && (!valid || branch == "HEAD" || strings.HasPrefix(branch, "-") || strings.HasPrefix(branch, "refs/")) {
		err = fmt.Errorf("%q is not a branch name, such as rendered or env/prod", branch)
	}
	return branchPrefix + branch, err
}

// list returns the commits of those refs that exist.
func (r *Remote) list(ctx context.Context, refs ...string) (map[string]string, error) {
	output, err := r.tips.Run(ctx, append([]string{"ls-remote", "origin"}, refs...)...)
	commits := map[string]string{}
	for line := range strings.Lines(output) {
		// A pattern also matches the end of a longer name.
		if commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); slices.Contains(refs, ref) {
			commits[ref] = commit
		}
	}
	return commits, classify(err)
}

// fetch is list, and gets the commits too.
func (r *Remote) fetch(ctx context.Context, refs ...string) (map[string]string, error) {
	commits, err := r.list(ctx, refs...)
	if err != nil || len(commits) == 0 {
		return commits, err
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--depth=1", "origin"}
	for _, commit := range commits {
		args = append(args, keptAs(commit))
	}
	_, err = r.tips.Run(ctx, args...)
	return commits, err
}

// keptAs gives a fetched commit a ref, so that a later fetch need not bring its objects again.
func keptAs(commit string) string { return commit + ":refs/fetched/" + commit }

// The ways in which a remote says no.
var (
	ErrDenied    = errors.New("the credentials do not allow it")
	ErrRefused   = errors.New("the remote refused the push")
	ErrContended = errors.New("another push came first")
)

func classify(err error) error {
	switch {
	case says(err, "returned error: 403", "Authentication failed", "could not read Username", "Permission to ", "Permission denied", "marked as read only"):
		return fmt.Errorf("%w: %w", ErrDenied, err)
	case says(err, "cannot lock ref", "(fetch first)", "(non-fast-forward)", "(stale info)"):
		return fmt.Errorf("%w: %w", ErrContended, err)
	case says(err, "[remote rejected]"):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	default:
		return err
	}
}

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
