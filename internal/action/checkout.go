package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/report"
)

// root returns the top of the work tree around the first output folder, or for a diff around the inputs, or "".
func (r *run) root() string {
	if len(r.jobs) == 0 {
		return ""
	}
	if r.diff {
		root, _ := diff.RepositoryOf(r.jobs) // The diff reports an input outside Git.
		return root
	}
	return tree.GitRoot(r.jobs[0].Output)
}

// outputFolders returns the output folder of each job, from the top of the repository.
func (r *run) outputFolders() (folders []string, err error) {
	root := r.root()
	for _, settings := range r.jobs {
		path := tree.Resolve(settings.Output)
		folder := tree.Shorten(root, path)
		switch {
		case root == "" || !tree.Within(root, path) || folder == ".":
			return nil, fmt.Errorf("the output folder %s must lie inside the checkout; run actions/checkout first, on a runner that has Git", settings.Output)
		case folder != strings.TrimSpace(report.Printable(folder)) || slices.Contains(strings.Split(strings.ToLower(folder), "/"), ".git"):
			return nil, fmt.Errorf("%q cannot be an output folder in Git; choose a plainer name", folder)
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// openCheckout opens the repository that holds the output folders, and sets r.folders.
func (r *run) openCheckout(ctx context.Context) (c *publish.Checkout, err error) {
	r.folders, err = r.outputFolders()
	if err != nil {
		return nil, err
	}
	c, err = publish.OpenCheckout(ctx, r.root(), os.Environ())
	if err != nil {
		return nil, err
	}
	c.Branch = cmp.Or(c.Branch, r.workflow.branch())

	converted, err := c.ConvertedLineEnds(ctx)
	if converted {
		err = errConvertedLineEnds
	}
	return c, err
}

// otherBranch returns the output folders as the input branch has them, or nil if that is the current branch.
func (r *run) otherBranch(ctx context.Context) ([]fs.FS, error) {
	if r.branch == "" {
		return nil, nil
	}
	c, err := r.openCheckout(ctx)
	if err != nil || r.branch == c.Branch {
		return nil, err
	}
	remote, err := c.Connect(ctx, r.workflow.gitToken(r.token))
	if err != nil {
		return nil, err
	}
	defer remote.Close()
	return remote.Read(ctx, r.branch, r.folders)
}

var errConvertedLineEnds = errors.New("the checkout has CRLF where Git stores LF, so values in the output would have it too")

var errHeadDiffers = errors.New("the commit goes to the pull request's head, which is not what is checked out")

// useHead makes a run render the pull request's head, if the checkout is GitHub's merge of that with the base,
// or the base itself. Else the head would get the output of commits that it does not have.
func (r *run) useHead(ctx context.Context, c *publish.Checkout) error {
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
	r.head, err = job.OpenRevision(ctx, c.Git, head, r.fetcher(c))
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
	r.folders, err = r.outputFolders()
	return err
}

// checkUnchanged fails if an earlier step has worked on the input, since the head's files would lack that work.
func (r *run) checkUnchanged(ctx context.Context, c *publish.Checkout) error {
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
