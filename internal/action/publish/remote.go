package publish

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/git"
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

// Connect prepares to work with the origin. To fetch, it needs only c.Git. The caller must close the result.
func (c *Checkout) Connect(ctx context.Context, token Token) (*Remote, error) {
	origin, err := c.Git.Run(ctx, "remote", "get-url", "origin")
	if err != nil {
		return nil, err
	}
	settings, err := c.access(ctx, origin, token)
	if err != nil {
		return nil, err
	}
	format, err := c.Git.Run(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "flux-transform-")
	if err != nil {
		return nil, err
	}
	r := &Remote{URL: origin, checkout: c, scratch: scratch}
	runner := c.Git.WithEnv("GIT_LITERAL_PATHSPECS=1").WithConfig(append(settings,
		git.Setting{Key: "core.ignoreCase", Value: "false"},
		git.Setting{Key: "protocol.version", Value: "2"}, // Earlier ones cannot fetch a commit by its hash.
	)...)
	r.tips, err = runner.Bare(ctx, filepath.Join(scratch, "tips"), format)
	if err == nil {
		r.history, err = runner.Bare(ctx, filepath.Join(scratch, "history"), format)
	}
	if err != nil {
		r.Close()
		return nil, err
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

// checkRoom fails if a new branch would lie above or below another, as rendered/prod does below rendered. Git cannot have both.
func (r *Remote) checkRoom(ctx context.Context, branch string) error {
	top, _, _ := strings.Cut(branch, "/")
	output, err := online(ctx, r.tips, "ls-remote", "origin", branchPrefix+top, branchPrefix+top+"/*")
	ref := branchPrefix + branch
	for _, other := range slices.Sorted(maps.Keys(git.ParseRefs(output))) {
		if strings.HasPrefix(ref, other+"/") || strings.HasPrefix(other, ref+"/") {
			return fmt.Errorf("cannot create %s beside %s: %w", ref, other, ErrNested)
		}
	}
	return err
}

// list returns the commits of those refs that exist.
func (r *Remote) list(ctx context.Context, refs ...string) (map[string]string, error) {
	output, err := online(ctx, r.tips, append([]string{"ls-remote", "origin"}, refs...)...)
	commits := git.ParseRefs(output)
	// A pattern also matches the end of a longer name.
	maps.DeleteFunc(commits, func(ref, _ string) bool { return !slices.Contains(refs, ref) })
	return commits, err
}

// fetch is list, and gets the commits too.
func (r *Remote) fetch(ctx context.Context, refs ...string) (map[string]string, error) {
	commits, err := r.list(ctx, refs...)
	if err != nil || len(commits) == 0 {
		return commits, err
	}
	return commits, download(ctx, r.tips, "--depth=1", slices.Collect(maps.Values(commits))...)
}

// download fetches commits, within a limit such as --depth=1. Each gets a ref, so that a later fetch need not bring its objects again.
func download(ctx context.Context, repository git.Runner, limit string, commits ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", limit, "origin"}
	for _, commit := range commits {
		args = append(args, commit+":refs/fetched/"+commit)
	}
	_, err := online(ctx, repository, args...)
	return err
}

// Fetch gets a commit with its files, and returns the folder of objects that has it until the remote is closed.
func (r *Remote) Fetch(ctx context.Context, commit string) (objects string, err error) {
	return filepath.Join(r.scratch, "tips", "objects"), download(ctx, r.tips, "--depth=1", commit)
}
