package publish

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/input/git"
)

// Checkout is the work tree that holds the source.
type Checkout struct {
	Root, Commit string
	// Branch is empty if HEAD is detached.
	Branch string

	git git.Runner
}

// OpenCheckout reads the work tree whose top is root.
func OpenCheckout(ctx context.Context, root string, environ []string) (*Checkout, error) {
	// Git would not find the repository by itself in a container job, whose user does not own it.
	c := &Checkout{Root: root, git: git.Runner{Dir: root, Environ: environ}.WithEnv("GIT_DIR=" + filepath.Join(root, ".git"))}
	var err error
	if c.Commit, err = c.git.Run(ctx, "rev-parse", "--verify", "HEAD^{commit}"); err != nil {
		return nil, fmt.Errorf("the checkout has no commit: %w", err)
	}
	ref, _, err := c.git.Ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	c.Branch = strings.TrimPrefix(ref, branchPrefix)
	return c, err
}

// precedes reports whether the checkout itself has a later commit, such as one that was never pushed.
func (c *Checkout) precedes(ctx context.Context, commit string) bool {
	_, err := c.git.WithEnv("GIT_NO_LAZY_FETCH=1").Run(ctx, "merge-base", "--is-ancestor", c.Commit, commit)
	return err == nil
}

// ConvertedLineEnds reports whether core.autocrlf has made a file differ from what Git stores.
func (c *Checkout) ConvertedLineEnds(ctx context.Context) (bool, error) {
	if setting, _, err := c.git.Ask(ctx, "config", "--type=bool-or-str", "core.autocrlf"); setting != "true" {
		return false, err
	}
	files, err := c.git.List(ctx, "ls-files", "-z", "--eol")
	return slices.ContainsFunc(files, func(file string) bool {
		return strings.HasPrefix(file, "i/lf    w/crlf") && !strings.Contains(file, "eol=crlf")
	}), err
}
