package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/git"
)

// Checkout is the work tree that holds the source.
type Checkout struct {
	Root, Commit string
	// Branch is empty if HEAD is detached.
	Branch string
	Git    git.Runner
}

// OpenCheckout reads the work tree whose top is root.
func OpenCheckout(ctx context.Context, root string, environ []string) (*Checkout, error) {
	repository := git.WorkTree(root, environ)
	commit, err := repository.Run(ctx, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return nil, fmt.Errorf("the checkout has no commit: %w", err)
	}
	ref, _, err := repository.Ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return &Checkout{Root: root, Commit: commit, Branch: strings.TrimPrefix(ref, branchPrefix), Git: repository}, err
}

// MergedInto returns the first parent of the checkout's commit, if that is a merge of head, and else "".
func (c *Checkout) MergedInto(ctx context.Context, head string) (string, error) {
	// In a shallow clone, only the commit's own text has its parents.
	text, err := c.Git.Run(ctx, "cat-file", "commit", c.Commit)
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	if len(parents) != 2 || parents[1] != head {
		return "", err
	}
	return parents[0], nil
}

// Uncommitted returns, from the top of the work tree, the files that differ from the commit, and those that Git does not track.
func (c *Checkout) Uncommitted(ctx context.Context) (changed, untracked []string, err error) {
	// Without that variable, status would refresh the index.
	entries, err := c.Git.WithEnv("GIT_OPTIONAL_LOCKS=0").List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored")
	for _, entry := range entries {
		if state, name := entry[:2], entry[3:]; state == "??" || state == "!!" {
			untracked = append(untracked, name)
		} else {
			changed = append(changed, name)
		}
	}
	return changed, untracked, err
}

// precedes reports whether the checkout itself has a later commit, such as one that was never pushed.
func (c *Checkout) precedes(ctx context.Context, commit string) bool {
	_, err := c.Git.WithEnv("GIT_NO_LAZY_FETCH=1").Run(ctx, "merge-base", "--is-ancestor", c.Commit, commit)
	return err == nil
}

// ConvertedLineEnds reports whether core.autocrlf has made a file differ from what Git stores.
func (c *Checkout) ConvertedLineEnds(ctx context.Context) (bool, error) {
	setting, _, err := c.Git.Ask(ctx, "config", "--type=bool-or-str", "core.autocrlf")
	if setting != "true" {
		return false, err
	}
	files, err := c.Git.List(ctx, "ls-files", "-z", "--eol")
	return slices.ContainsFunc(files, func(file string) bool {
		return strings.HasPrefix(file, "i/lf    w/crlf") && !strings.Contains(file, "eol=crlf")
	}), err
}
