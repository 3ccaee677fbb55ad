package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/flux-transform/flux-transform/internal/config"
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

	assignments    []config.Assignment
	check, explain bool
	preCommit      bool
	format         string
	configPath     string
	targets        []string

	// prefersTargets takes the config file's targets if the call names no input. With needsInput, there must be some.
	prefersTargets, needsInput bool
	// commit is set while a hook runs for one.
	commit *job.Commit
}

func (c *call) loadConfig() (*config.File, error) {
	if _, err := report.Lookup(c.format); err != nil {
		return nil, err
	}
	file, faults := job.LoadConfig(c.configPath, c.flags.Changed("config"))
	if faults != nil {
		return nil, c.report(report.Report{Diagnostics: faults}, c.app.Stderr)
	}
	return file, nil
}

// jobsFor returns the jobs of a command with these arguments: its targets, or
// else one job with the config file's shared settings.
func (c *call) jobsFor(mode config.Mode, paths []string) ([]config.Settings, error) {
	file, err := c.loadConfig()
	if err != nil {
		return nil, err
	}
	if c.prefersTargets && len(paths)+len(c.targets) == 0 && !c.flags.Changed("kustomization-file") {
		if jobs, err := file.Select(nil); err == nil {
			return jobs, nil
		}
		if c.needsInput {
			return nil, errors.New("name a folder, or list targets in " + config.FileName)
		}
	}
	return job.Jobs(file, c.targets, mode, paths)
}

func (c *call) withFlags(jobs []config.Settings) ([]config.Settings, error) {
	jobs, err := job.Assign(jobs, c.assignments)
	c.app.trap.setFor(jobs)
	return jobs, cmp.Or(err, c.checkOutputs(jobs))
}

func (c *call) checkOutputs(jobs []config.Settings) error {
	switch {
	case !slices.ContainsFunc(jobs, job.LacksOutput):
	case c.check:
		return errors.New("--check compares with an output folder, so it needs -o DIR")
	case c.preCommit:
		return errors.New("--pre-commit is for output that is committed, so it needs -o DIR, or output: in each target")
	}
	return nil
}

// selectionOf applies the flags to jobs. namesInput is unset if the call takes the config file's targets by default.
func (c *call) selectionOf(jobs []config.Settings, namesInput bool) (job.Selection, error) {
	jobs, err := c.withFlags(jobs)
	return job.Selection{Jobs: jobs, Config: c.configPath, UsesTargets: !namesInput || len(c.targets) > 0, Targets: c.targets, Assignments: c.assignments}, err
}

// run renders or builds jobs, and writes or checks their output. namesInput is as in selectionOf.
func (c *call) run(ctx context.Context, jobs []config.Settings, namesInput bool) error {
	selection, err := c.selectionOf(jobs, namesInput)
	switch {
	case err != nil:
		return err
	case c.preCommit:
		return c.runAsHook(ctx, selection)
	}
	return c.runJobs(ctx, selection.Jobs, job.Run)
}

// runJobs works out every job before it writes any, so that one fault stops all.
func (c *call) runJobs(ctx context.Context, jobs []config.Settings, run func(context.Context, job.Request) *job.Result) error {
	var results job.Results
	var streams []string
	data, host := c.app.Stdout, c.app.host()
	for _, settings := range jobs {
		settings.OmitChanges = !c.explain && !c.preCommit
		o := run(ctx, job.Request{Host: host, Settings: settings})
		results = append(results, o)
		if settings.Output == "" {
			streams, data = append(streams, o.Stream), c.app.Stderr
		}
	}
	c.app.progress.clear()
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

// printAndReport writes text from the input to standard output, and a report.
func (c *call) printAndReport(text string, found report.Report, data io.Writer) (verdict error) {
	if c.format == "github" { // Annotations go first, since the runner drops one that comes while commands are off.
		verdict, text = c.report(found, data), report.InertYAML(text)
	}
	if err := write(c.app.Stdout, text); err != nil {
		return err
	}
	if c.format != "github" {
		verdict = c.report(found, data)
	}
	return verdict
}

func write(stream io.Writer, text string) error {
	if _, err := io.WriteString(stream, text); err != nil {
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

// withSignals lets Ctrl-C and SIGTERM end a context, in place of the process.
func withSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// report writes a report, and returns errFaults if it has an error.
func (c *call) report(found report.Report, data io.Writer) error {
	c.app.progress.clear()
	format, err := report.Lookup(c.format)
	if err != nil {
		return err
	}
	if c.format == "github" || c.format == "sarif" {
		found.Diagnostics = tree.FromRepository(tree.GitRoot("."), found.Diagnostics)
	}
	if err := format(found, report.Streams{Data: data, Messages: c.app.Stderr, Colour: c.app.usesColour()}); err != nil {
		return outputError{err}
	}
	if found.Diagnostics.Failed() {
		return errFaults
	}
	return nil
}
