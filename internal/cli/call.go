package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// call is one use of a command, with its flags.
type call struct {
	app   *App
	flags *pflag.FlagSet

	// Selection has the config file, the targets and the options that the flags name, and then the jobs.
	job.Selection
	check, explain bool
	preCommit      bool
	expandsCharts  bool
	format         string

	// prefersTargets takes the config file's targets if the call names no input. With needsInput, there must be some.
	prefersTargets, needsInput bool
	// commit is set while a hook runs for one.
	commit *job.Commit
}

func (c *call) loadConfig() (*config.File, error) {
	file, faults := job.LoadConfig(c.Config, c.flags.Changed("config"))
	if faults != nil {
		return nil, c.report(report.Report{Diagnostics: faults}, c.app.Stderr)
	}
	return file, nil
}

// selectJobs sets the jobs of a command with these arguments: its targets, or
// else one job with the config file's shared settings.
func (c *call) selectJobs(mode config.Mode, paths []string) error {
	file, err := c.loadConfig()
	if err != nil {
		return err
	}
	if c.prefersTargets && len(paths)+len(c.Targets) == 0 && !c.flags.Changed("kustomization-file") {
		if c.Jobs, err = file.Select(nil); err == nil {
			c.UsesTargets = true
			return nil
		}
		if c.needsInput {
			return errors.New("name a folder, or list targets in " + config.FileName)
		}
	}
	c.UsesTargets = len(c.Targets) > 0
	c.Jobs, err = job.Jobs(file, c.Targets, mode, paths)
	return err
}

// applyFlags sets the call's options in each of its jobs.
func (c *call) applyFlags() (err error) {
	if c.expandsCharts {
		charts, _ := config.OptionNamed("charts")
		c.Assignments = append(c.Assignments, config.Assignment{Option: charts, Value: "true"})
	}
	c.Jobs, err = job.Assign(c.Jobs, c.Assignments)
	// A fetch must be ended by its context, since Git would outlive the process. Other jobs may wait for standard input,
	// which no context ends.
	if slices.ContainsFunc(c.Jobs, func(s config.Settings) bool { return s.Fetch && s.Builds() }) {
		signal.Notify(c.app.signals, stopSignals...)
	}
	return cmp.Or(err, c.checkOutputs(c.Jobs))
}

func (c *call) checkOutputs(jobs []config.Settings) error {
	isApplied := func(s config.Settings) bool { return s.Output != "" || s.Relink != "" }
	switch {
	case c.expandsCharts && (c.check || c.preCommit || slices.ContainsFunc(jobs, isApplied)):
		return errors.New("--expand-charts prints objects that Flux must not apply, so it cannot be combined with an output folder, --relink, --check or --pre-commit")
	case !slices.ContainsFunc(jobs, job.LacksOutput):
	case c.check:
		return errors.New("--check compares with an output folder, so it needs -o DIR")
	case c.preCommit:
		return errors.New("--pre-commit is for output that is committed, so it needs -o DIR, or output: in each target")
	}
	return nil
}

// run renders or builds the jobs, and writes or checks their output.
func (c *call) run(ctx context.Context) error {
	if err := c.applyFlags(); err != nil {
		return err
	}
	if c.preCommit {
		return c.runAsHook(ctx)
	}
	return c.runJobs(ctx, c.Jobs, job.Run)
}

// runJobs works out every job before it writes any, so that one fault stops all.
func (c *call) runJobs(ctx context.Context, jobs []config.Settings, run func(context.Context, job.Request) *job.Result) error {
	var results job.Results
	var streams []string
	data, host := c.app.Stdout, c.app.host()
	for _, settings := range jobs {
		settings.OmitChanges = !c.explain && !c.preCommit
		request := job.Request{Host: host, Settings: settings}
		if c.expandsCharts {
			request.Purpose = job.Expand
		}
		o := run(ctx, request)
		results = append(results, o)
		if settings.Output == "" {
			streams, data = append(streams, o.Stream), c.app.Stderr
		}
	}
	results.CheckCollisions()

	files, err := c.carryOut(ctx, results)
	if err != nil {
		return err
	}
	if results.Failed() {
		streams = nil
	}
	found := results.Report(c.explain)
	found.Files = files
	return c.printAndReport(yamledit.Join(streams), found, data)
}

// printAndReport writes text from the input to standard output, and a report. It returns errFaults if that has an error.
func (c *call) printAndReport(text string, found report.Report, data io.Writer) error {
	if c.format == "github" {
		text = report.InertYAML(text)
	}
	if c.format == "github" || c.format == "sarif" {
		found.Diagnostics = tree.FromRepository(tree.GitRoot("."), found.Diagnostics)
	}
	found.Colour = c.app.usesColour()
	output := report.Formats[c.format](found)
	err := cmp.Or(c.write(c.app.Stderr, output.Annotations), c.write(c.app.Stdout, text), c.write(data, output.Data), c.write(c.app.Stderr, output.Messages))
	if err == nil && found.Diagnostics.Failed() {
		return errFaults
	}
	return err
}

// report is printAndReport without a text.
func (c *call) report(found report.Report, data io.Writer) error {
	return c.printAndReport("", found, data)
}

// write erases the line of progress, and writes a text.
func (c *call) write(stream io.Writer, text string) error {
	c.app.progress.clear()
	if _, err := io.WriteString(stream, text); err != nil && text != "" {
		return outputError{err}
	}
	return nil
}

// carryOut writes or checks the output folders, and returns the files that differed.
func (c *call) carryOut(ctx context.Context, results job.Results) ([]report.File, error) {
	// Until now, a signal could end the process at once. From here on there is something to clean up.
	ctx, stop := withSignals(ctx)
	defer stop()
	if c.preCommit {
		results.RefuseSecrets(secret.Values{})
	}
	shown := results
	if c.check {
		results.RequireUpToDate("run the same command without --check")
	} else {
		shown = results.Write(ctx)
	}
	if c.preCommit && !results.Failed() {
		c.requireStaged(ctx, results)
	}
	return diff.Files(shown, c.check), ctx.Err()
}

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// withSignals lets Ctrl-C and SIGTERM end a context, in place of the process.
func withSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, stopSignals...)
}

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
