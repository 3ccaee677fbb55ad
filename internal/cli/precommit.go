package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/report"
)

// runAsHook runs the jobs for --pre-commit. During a commit, it reads the staged files.
func (c *call) runAsHook(ctx context.Context) error {
	// A signal must not end the process while a copy of the staged files is on disk.
	ctx, stop := withSignals(ctx)
	defer stop()
	var faults fault.List
	if c.commit, faults = job.OpenCommit(ctx, c.app.Environ, c.Selection); faults != nil {
		return c.report(report.Report{Diagnostics: faults}, c.app.Stdout)
	}
	if c.commit == nil {
		return c.runJobs(ctx, c.Jobs, job.Run)
	}
	defer c.commit.Close()
	if err := c.checkOutputs(c.commit.Jobs); err != nil {
		return err
	}
	return c.runJobs(ctx, c.commit.Jobs, c.commit.Run)
}

// requireStaged stops a commit that would lack part of the output. pre-commit
// notices only changes to files that Git already tracks.
func (c *call) requireStaged(ctx context.Context, results job.Results) {
	for _, o := range results {
		switch dir := filepath.ToSlash(o.Settings.Output); {
		case len(o.Plan.Steps) > 0:
			o.Diagnostics.Error(fault.In(dir), rules.NotStaged, fmt.Sprintf("the folder was rendered anew; files that changed: %d", len(o.Plan.Steps)),
				"review them, run `git add "+dir+"`, and commit again; a commit gets the output of the input that is staged")
		case c.commit != nil:
			c.commit.RequireOutput(ctx, o)
		}
	}
}
