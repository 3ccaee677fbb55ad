package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/report"
)

// checkout is the repository that holds the output folders.
type checkout struct {
	*publish.Checkout
	// folders has the output folder of each job, from the top of the repository.
	folders []string
}

// root returns the top of the work tree around the first output folder, or for a diff around the inputs, or "".
func (r *run) root() string {
	if len(r.jobs) == 0 {
		return ""
	}
	if r.diff {
		root, _ := job.RepositoryOf(r.jobs) // The diff reports an input outside Git.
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

func (r *run) openCheckout(ctx context.Context) (c checkout, err error) {
	c.folders, err = r.outputFolders()
	if err != nil {
		return c, err
	}
	c.Checkout, err = publish.OpenCheckout(ctx, r.root(), os.Environ())
	if err != nil {
		return c, err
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
	return remote.Read(ctx, r.branch, c.folders)
}

var errConvertedLineEnds = errors.New("the checkout has CRLF where Git stores LF, so values in the output would have it too")
