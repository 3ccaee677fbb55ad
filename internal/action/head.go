package action

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/job"
)

var errHeadDiffers = errors.New("the commit goes to the pull request's head, which is not what is checked out")

// useHead makes a run render the pull request's head, if the checkout is GitHub's merge of that with the base,
// or the base itself. Else the head would get the output of commits that it does not have.
func (r *run) useHead(ctx context.Context, c *checkout) error {
	head := r.workflow.pull.Head.SHA
	if head == "" || head == c.Commit {
		return nil
	}
	base, err := c.MergedInto(ctx, head)
	if err != nil || base == "" && c.Commit != r.workflow.SHA { // The workflow has chosen its own commit.
		return err
	}
	err = r.checkUnchanged(ctx, c)
	if err != nil {
		return err
	}
	r.head, err = job.OpenRevision(ctx, c.Git(), head, r.fetcher(c.Checkout))
	if err != nil {
		return fmt.Errorf("%w, and cannot be read: %w", errHeadDiffers, err)
	}
	jobs, faults, err := r.head.Jobs(ctx, r.selection())
	r.faults = append(r.faults, faults...)
	switch {
	case faults != nil:
		return errRender
	case err != nil:
		return err
	case len(jobs) == 0 || len(jobs) < len(slices.Compact(slices.Sorted(slices.Values(r.targets)))) || slices.ContainsFunc(jobs, job.LacksOutput):
		return errors.New("the config file of the pull request's head lacks a target or its output; merge the base into the head")
	}
	r.jobs, c.Commit = jobs, head
	c.folders, err = r.outputFolders()
	return err
}

// checkUnchanged fails if an earlier step has worked on the input, since the head's files would lack that work.
func (r *run) checkUnchanged(ctx context.Context, c *checkout) error {
	changed, untracked, err := c.Uncommitted(ctx)
	var inputs, outputs []string
	for _, settings := range r.jobs {
		inputs, outputs = append(inputs, settings.Path...), append(outputs, settings.Output)
	}
	isIn := func(folders []string, name string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return tree.Within(tree.Resolve(folder), filepath.Join(c.Root, name)) })
	}
	// Other new files, such as one of variables, are read from the checkout.
	untracked = slices.DeleteFunc(untracked, func(name string) bool { return !isIn(inputs, name) })
	for _, name := range slices.Concat(changed, untracked) {
		if !isIn(outputs, name) {
			return fmt.Errorf("%w, and an earlier step has changed %s in the checkout", errHeadDiffers, name)
		}
	}
	return err
}
