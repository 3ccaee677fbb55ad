package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

// fetchHistory reports whether the remote has a commit. One that a force push dropped may be gone.
func (r *Remote) fetchHistory(ctx context.Context, commit string) (bool, error) {
	err := download(ctx, r.history, "--filter=tree:0", commit)
	if says(err, "not our ref "+commit) {
		return false, nil
	}
	return err == nil, err
}

// fetchHistories reports whether the remote has both another commit and the checkout's.
func (r *Remote) fetchHistories(ctx context.Context, other string) (bool, error) {
	known, err := r.fetchHistory(ctx, other)
	if !known {
		return false, err
	}
	return r.fetchHistory(ctx, r.checkout.Commit)
}

// MergeBase returns the last commit that the checkout's history shares with that of another. Both must be on the remote.
func (r *Remote) MergeBase(ctx context.Context, other string) (string, error) {
	known, err := r.fetchHistories(ctx, other)
	if !known {
		return "", cmp.Or(err, fmt.Errorf("the remote lacks %s or %s", r.checkout.Commit, other))
	}
	return r.history.Run(ctx, "merge-base", r.checkout.Commit, other)
}

// includes reports whether the history of a commit has another.
func (r *Remote) includes(ctx context.Context, commit, other string) (bool, error) {
	_, yes, err := r.history.Ask(ctx, "merge-base", "--is-ancestor", other, commit)
	return yes, err
}

// isNewer reports whether another source commit comes after the checkout's.
func (r *Remote) isNewer(ctx context.Context, other, sourceBranch string) (bool, error) {
	own := r.checkout.Commit
	if other == "" || other == own {
		return false, nil
	}
	known, err := r.fetchHistories(ctx, other)
	if !known {
		return err == nil && r.checkout.precedes(ctx, other), err
	}
	follows, err := r.includes(ctx, other, own)
	if follows || err != nil {
		return follows, err
	}
	precedes, err := r.includes(ctx, own, other)
	if precedes || err != nil {
		return false, err
	}

	// After a force push, the commit that is still on the branch is the newer.
	ownIsOn, err := r.isOn(ctx, sourceBranch, own)
	if err != nil {
		return false, err
	}
	otherIsOn, err := r.isOn(ctx, sourceBranch, other)
	if otherIsOn != ownIsOn || err != nil {
		return otherIsOn, err
	}
	ownTime, err := r.history.CommitTime(ctx, own)
	if err != nil {
		return false, err
	}
	otherTime, err := r.history.CommitTime(ctx, other)
	return otherTime > ownTime, err
}

func (r *Remote) isOn(ctx context.Context, branch, commit string) (bool, error) {
	tips, err := r.list(ctx, branchPrefix+branch)
	tip := tips[branchPrefix+branch]
	if tip == "" {
		return false, err
	}
	known, err := r.fetchHistory(ctx, tip)
	if !known {
		return false, err
	}
	return r.includes(ctx, tip, commit)
}

// renderedElsewhere is for a branch that holds both source and output. It
// reports whether a later commit that is not ours has changed a file that the steps
// would change. Its author has then rendered a newer source, as with the pre-commit hook.
func (r *Remote) renderedElsewhere(ctx context.Context, tip string, folders []string, steps []outdir.Step) (bool, error) {
	if tip == r.checkout.Commit || len(steps) == 0 {
		return false, nil
	}
	known, err := r.fetchHistories(ctx, tip)
	if !known {
		return false, err
	}
	names, err := r.history.List(ctx, append([]string{
		"log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", "--invert-grep", "--grep=" + sourceTrailer,
		r.checkout.Commit + ".." + tip, "--",
	}, folders...)...)
	return slices.ContainsFunc(steps, func(step outdir.Step) bool { return slices.Contains(names, step.Name) }), err
}
