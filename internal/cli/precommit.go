package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/input/git"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/output/fault"
)

// requireStaged stops a commit that would lack part of the output. pre-commit
// notices only changes to files that Git already tracks.
func (c *call) requireStaged(ctx context.Context, results job.Results) {
	// Git names the index to the hooks of a commit.
	isCommit := slices.ContainsFunc(c.app.Environ, func(entry string) bool { return strings.HasPrefix(entry, "GIT_INDEX_FILE=") })
	for _, o := range results {
		switch dir := filepath.ToSlash(o.Settings.Output); {
		case len(o.Plan.Steps) > 0:
			o.Diagnostics.Error(fault.In(dir), rules.NotStaged, fmt.Sprintf("the folder was rendered anew; files that changed: %d", len(o.Plan.Steps)),
				"review them, run `git add "+dir+"`, and commit again")
		case isCommit:
			c.refuseUntracked(ctx, o)
		}
	}
}

func (c *call) refuseUntracked(ctx context.Context, o *job.Result) {
	untracked, err := git.Runner{Environ: c.app.Environ}.WithEnv("GIT_LITERAL_PATHSPECS=1").
		List(ctx, "ls-files", "-z", "--others", "--", o.Settings.Output)
	if err != nil {
		o.Diagnostics.Error(fault.In(o.Settings.Output), rules.NotStaged, err.Error(), "")
	}
	for _, name := range untracked {
		if within, err := filepath.Rel(tree.Resolve(o.Settings.Output), tree.Resolve(name)); err == nil && o.Plan.Owns(filepath.ToSlash(within)) {
			o.Diagnostics.Error(fault.In(name), rules.NotStaged, "this file of the output is not in the commit", "stage it with `git add`, or `git add --force` if it is ignored")
		}
	}
}
