package job

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/transform"
)

// Commit is a commit that Git is making. It runs jobs on what is staged, whatever else the work tree has.
type Commit struct {
	// Jobs are those of the config file that is staged.
	Jobs []config.Settings

	index *git.Index
	// staged has the files of the index. It is nil if the work tree has just those.
	staged *Revision
	// complete has the results whose whole output is in the commit.
	complete Results
}

// OpenCommit returns the commit that Git is making. It returns nil outside a commit's hook, and with faults. The caller must close
// the result.
func OpenCommit(ctx context.Context, environ []string, selection Selection) (c *Commit, faults fault.List) {
	index, err := git.IndexOfCommit(ctx, environ)
	if index != nil {
		c = &Commit{Jobs: selection.Jobs, index: index}
		faults, err = c.readIndex(ctx, selection)
	}
	if err != nil {
		faults.Error(transform.Place{}, rules.NotStaged, "cannot read what is staged: "+err.Error(), "")
	}
	if faults != nil {
		c.Close()
		return nil, faults
	}
	return c, nil
}

func (c *Commit) readIndex(ctx context.Context, selection Selection) (faults fault.List, err error) {
	if isSame, err := c.index.IsWorkTree(ctx); isSame || err != nil {
		return nil, err
	}
	files, err := c.index.Run(ctx, "write-tree")
	if err == nil {
		c.staged, err = OpenRevision(ctx, c.index.Runner, files, nil)
	}
	if err == nil {
		c.Jobs, faults, err = c.staged.Jobs(ctx, selection)
	}
	return faults, err
}

// Close removes the copy of the staged files. c may be nil.
func (c *Commit) Close() {
	if c != nil && c.staged != nil {
		c.staged.Close()
	}
}

// Run runs a job on the staged files. Its plan has no steps if the commit has the right output. Otherwise the plan updates the
// work tree's folder.
func (c *Commit) Run(ctx context.Context, request Request) *Result {
	isUntracked := func(path string) bool { return path != "" && c.isUntracked(ctx, path) }
	if c.staged == nil || slices.ContainsFunc(append(Inputs(request.Settings), request.Settings.Root), isUntracked) {
		return Run(ctx, request)
	}
	result := c.staged.Run(ctx, request)
	switch {
	case result.Plan == nil:
		result.Diagnostics.Warn(transform.Place{}, rules.NotStaged, "the faults are those of the staged files, from which the work tree may differ",
			"if a file is missing or already fixed, stage it with `git add`")
	case len(result.Plan.Steps) == 0:
		c.complete = append(c.complete, result)
	default:
		plan(ctx, request, result.Plan.Files, result)
		result.Diagnostics = result.Diagnostics.WithoutRepeats()
	}
	return result
}

// isUntracked reports whether an input is one that no commit has, such as standard input or a folder that Git ignores.
func (c *Commit) isUntracked(ctx context.Context, path string) bool {
	if c.staged.InCommit(path) == path {
		return true
	}
	isIgnored, _ := c.index.Ignores(ctx, tree.Resolve(path)) // If Git fails, the job says that the commit lacks the input.
	return isIgnored
}

// RequireOutput fails a job whose output folder is up to date in the work tree, and not in the commit.
func (c *Commit) RequireOutput(ctx context.Context, result *Result) {
	dir := result.Settings.Output
	folder := tree.Resolve(dir)
	paths, err := c.index.Unstaged(ctx, folder)
	if err != nil {
		result.Diagnostics.Error(fault.In(dir), rules.NotStaged, err.Error(), "")
	}
	for _, path := range paths {
		name := tree.Shorten(folder, path)
		place, isOwn := fault.In(filepath.Join(dir, name)), result.Plan.Owns(name)
		switch {
		case isOwn && !slices.Contains(c.complete, result):
			result.Diagnostics.Error(place, rules.NotStaged, "this file of the output is not in the commit, or not as it is now",
				"stage it with `git add`, or `git add --force` if it is ignored; if you name paths to `git commit`, name the output too")
		case !isOwn && !Exists(path):
			result.Diagnostics.Error(place, rules.NotStaged, "this file is gone from the output, and is still in the commit", "run `git add "+filepath.ToSlash(dir)+"`")
		}
	}
}
