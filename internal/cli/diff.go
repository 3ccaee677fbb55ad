package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/remote/git"
)

// errDiffers ends a diff that was asked to fail on a difference.
var errDiffers = errors.New("objects differ")

// diffCall is one use of diff. Its format is that of the comparison; diagnostics are always text.
type diffCall struct {
	call
	base, diffFormat string
	exitCode         bool
}

func (a *App) diffCommand() *cobra.Command {
	c := &diffCall{call: call{app: a, format: "text", prefersTargets: true, needsInput: true}}
	command := &cobra.Command{
		Use:   "diff --base REF [DIR]",
		Short: "Show what a change does to the cluster",
		Long: `Build the Git revision REF and the work tree, and compare their objects. What Flux
would prune comes first. The work tree and the index stay as they are.

Without DIR, it compares the targets of .flux-transform.yaml.`,
		Example: `  flux-transform diff --base origin/main --recursive clusters/prod
  flux-transform diff --base HEAD --target prod --exit-code`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error { return c.compare(command.Context(), paths) },
	}
	c.addOptionsIf(command, func(option config.Option) bool {
		return !option.NeedsInventory() && !slices.Contains([]config.Group{config.InputOptions, config.OutputOptions}, option.Group)
	})
	c.flags.StringVar(&c.base, "base", "", "compare with the Git revision `REF`")
	c.flags.BoolVar(&c.exitCode, "exit-code", false, "exit with 3 if anything differs")
	addFormatFlag(command, &c.diffFormat, "the comparison", maps.Keys(diff.Formats))
	c.addConfigFlags()
	return command
}

func (c *diffCall) compare(ctx context.Context, paths []string) error {
	if c.base == "" {
		return errors.New("name the revision to compare with, as in --base origin/main")
	}
	if err := c.selectJobs(config.Build, paths); err != nil {
		return err
	}
	if err := c.applyFlags(); err != nil {
		return err
	}
	root, err := diff.RepositoryOf(c.Jobs)
	if err != nil {
		return err
	}

	// A signal must not end the process while the copy of the base is on disk.
	ctx, stop := withSignals(ctx)
	defer stop()
	compared, results := diff.Run(ctx, diff.Request{
		Host: c.app.host(), Selection: c.Selection, Repository: git.Runner{Dir: root, Environ: c.app.Environ}, Base: c.base,
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	found := results.Report(false)
	if compared == nil {
		return c.report(found, c.app.Stderr)
	}
	if c.diffFormat == "text" && isTerminal(c.app.Stdout) { // The comparison ends with the same line.
		found.Coverage = nil
	}
	verdict := c.report(found, c.app.Stderr)
	if err := c.write(c.app.Stdout, diff.Formats[c.diffFormat](*compared)); err != nil {
		return err
	}
	if c.exitCode && compared.Differs() {
		return cmp.Or(verdict, errDiffers)
	}
	return verdict
}
