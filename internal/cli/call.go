package cli

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/flux-transform/flux-transform/internal/core/secret"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/internal/output/report"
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
	return job.Jobs(file, c.targets, mode, paths)
}

// allTargets returns the config file's jobs, or those that --target names.
func (c *call) allTargets() ([]config.Settings, error) {
	file, err := c.loadConfig()
	if err != nil {
		return nil, err
	}
	return file.Select(c.targets)
}

func (c *call) withFlags(jobs []config.Settings) ([]config.Settings, error) {
	jobs, err := job.Assign(jobs, c.assignments)
	switch {
	case err != nil, !slices.ContainsFunc(jobs, job.LacksOutput):
	case c.check:
		err = errors.New("--check compares with an output folder, so it needs -o DIR")
	case c.preCommit:
		err = errors.New("--pre-commit is for output that is committed, so it needs -o DIR, or output: in each target")
	}
	return jobs, err
}

// run works out every job before it writes any, so that one fault stops all.
func (c *call) run(jobs []config.Settings) error {
	jobs, err := c.withFlags(jobs)
	if err != nil {
		return err
	}
	var outcomes job.Outcomes
	var streams []string
	data, host := c.app.Stdout, c.app.host()
	host.OmitsChanges = !c.explain && !c.preCommit
	for _, settings := range jobs {
		o := job.Run(settings, host)
		if outcomes = append(outcomes, o); settings.Output == "" {
			streams, data = append(streams, o.Stream), c.app.Stderr
		}
	}
	c.app.progress.clear()

	files := c.carryOut(outcomes)
	if !outcomes.Failed() {
		if _, err := io.WriteString(c.app.Stdout, yamledit.Join(streams)); err != nil {
			return outputError{err}
		}
	}
	found := outcomes.Report(c.explain)
	found.Files = files
	return c.report(found, data)
}

// carryOut writes or checks the output folders, and returns the files that differed.
func (c *call) carryOut(outcomes job.Outcomes) []report.File {
	if c.preCommit {
		outcomes.RefuseSecrets(secret.Values{})
	}
	shown := outcomes
	if c.check {
		outcomes.RequireUpToDate("run the same command without --check")
	} else {
		shown = outcomes.Write()
	}
	if c.preCommit && !outcomes.Failed() {
		c.requireStaged(outcomes)
	}
	return shown.Files(c.check)
}

// report writes a report, and returns errFaults if it has an error.
func (c *call) report(found report.Report, data io.Writer) error {
	c.app.progress.clear()
	format, err := report.Lookup(c.format)
	if err != nil {
		return err
	}
	if err := format(found, report.Streams{Data: data, Messages: c.app.Stderr, Colour: c.app.usesColour()}); err != nil {
		return outputError{err}
	}
	if fault.List(found.Diagnostics).Failed() {
		return errFaults
	}
	return nil
}
