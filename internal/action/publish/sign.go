package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

// Signer has the server make a signed commit, and moves no ref. parent and its tree are empty for an orphan.
type Signer func(ctx context.Context, parent, parentTree, message string, steps []outdir.Step) (commit string, err error)

// signed returns the server's twin of a local commit. It is fetched, so that it can be pushed with the records as any other.
func (a *attempt) signed(ctx context.Context, local, message string, steps []outdir.Step) (commit string, err error) {
	var parentTree string
	if a.tip() != "" {
		parentTree, err = a.tips.Run(ctx, "rev-parse", a.tip()+"^{tree}")
	}
	if err == nil {
		commit, err = a.Sign(ctx, a.tip(), parentTree, message, steps)
	}
	if err == nil {
		// With a depth of 1, Git would not see that the push is a fast-forward.
		_, err = online(ctx, a.tips, "fetch", "--quiet", "--no-tags", "--depth=2", "origin", keptAs(commit))
	}
	if err != nil {
		return "", err
	}
	same, err := a.haveSameFiles(ctx, commit, local)
	if err == nil && !same {
		err = fmt.Errorf("the signed commit %s does not have the files that were rendered, so the branch was left as it is", commit)
	}
	return commit, err
}

// canStandFor reports whether an earlier commit has the files of a new one, and a signature if one is wanted.
func (a *attempt) canStandFor(ctx context.Context, old, commit string) (bool, error) {
	same, err := a.haveSameFiles(ctx, old, commit)
	if !same || a.Sign == nil {
		return same, err
	}
	text, err := a.tips.Run(ctx, "cat-file", "commit", old)
	header, _, _ := strings.Cut(text, "\n\n")
	return strings.Contains(header, "\ngpgsig"), err
}

func (r *Remote) haveSameFiles(ctx context.Context, commit, other string) (bool, error) {
	trees, err := r.tips.Run(ctx, "rev-parse", commit+"^{tree}", other+"^{tree}")
	ours, theirs, _ := strings.Cut(trees, "\n")
	return err == nil && ours == theirs, err
}
