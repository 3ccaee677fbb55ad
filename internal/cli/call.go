package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/tree"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// call is one use of a command, with its flags.
type call struct {
	app   *App
	flags *pflag.FlagSet

	assignments    []config.Assignment
	check, explain bool
	format         string
	configPath     string
	targets        []string
}

func (c *call) loadConfig() (*config.File, error) {
	if _, err := report.Lookup(c.format); err != nil {
		return nil, err
	}
	if _, err := os.Stat(c.configPath); c.configPath == "" || errors.Is(err, os.ErrNotExist) && !c.flags.Changed("config") {
		return &config.File{}, nil
	}
	file, faults := config.Load(c.configPath)
	if faults != nil {
		return nil, c.report(report.Report{Diagnostics: faults}, c.app.Stderr)
	}
	return file, nil
}

// jobsFor returns the jobs of a command with these arguments: its targets, or
// else one job with the config file's shared settings.
func (c *call) jobsFor(mode config.Mode, paths []string) ([]config.Settings, error) {
	file, err := c.loadConfig()
	switch {
	case err != nil:
		return nil, err
	case len(c.targets) > 0 && len(paths) > 0:
		return nil, errors.New("a target has its own path; give either --target or a path")
	case len(c.targets) > 0:
		return file.Select(c.targets)
	}
	// What a command line names goes where that command line says.
	settings := file.Shared
	settings.Mode, settings.Path, settings.Output, settings.Split = mode, paths, "", false
	settings.KustomizationFile, settings.Relink = "", ""
	if len(paths) == 0 && mode == config.Render {
		settings.Path = []string{tree.Stdin}
	}
	return []config.Settings{settings}, nil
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
	result := make([]config.Settings, len(jobs))
	for i, settings := range jobs {
		var err error
		if result[i], err = settings.With(c.assignments); err != nil {
			return nil, err
		}
		if c.check && result[i].Output == "" {
			return nil, errors.New("--check compares with an output folder, so it needs -o DIR")
		}
	}
	return result, job.Check(result)
}

// run works out every job before it writes any, so that one fault stops all.
func (c *call) run(jobs []config.Settings) error {
	jobs, err := c.withFlags(jobs)
	if err != nil {
		return err
	}
	var outcomes []*job.Outcome
	for _, settings := range jobs {
		outcomes = append(outcomes, job.Run(settings, c.app.host()))
	}
	failed := func() bool {
		return slices.ContainsFunc(outcomes, func(o *job.Outcome) bool { return o.Diagnostics.Failed() })
	}

	c.app.progress.clear()

	var found report.Report
	var streams []string
	data := c.app.Stdout
	for _, o := range outcomes {
		if o.Settings.Output == "" {
			streams, data = append(streams, o.Stream), c.app.Stderr
		}
		if !c.check && !failed() {
			o.Write()
		}
		c.describe(o, &found, c.check || !failed())
	}
	if !failed() {
		if _, err := io.WriteString(c.app.Stdout, yamledit.Join(streams)); err != nil {
			return outputError{err}
		}
	}
	return c.report(found, data)
}

// describe adds an outcome to a report.
func (c *call) describe(o *job.Outcome, found *report.Report, withFiles bool) {
	faults := o.Diagnostics
	if c.explain {
		found.Changes, found.Images = append(found.Changes, o.Changes...), append(found.Images, o.Images...)
	}
	if o.Plan != nil && withFiles {
		dir := filepath.ToSlash(o.Settings.Output)
		for _, step := range o.Plan.Steps {
			file := report.File{Name: path.Join(dir, step.Name), Action: string(step.Action)}
			if c.check {
				file.Diff = step.Diff(dir)
			}
			found.Files = append(found.Files, file)
		}
		if c.check && len(o.Plan.Steps) > 0 {
			faults.Error(fault.In(dir), "out-of-date", fmt.Sprintf("the folder is out of date; files that differ: %d", len(o.Plan.Steps)),
				"run the same command without --check")
		}
	}
	found.Diagnostics = append(found.Diagnostics, faults...)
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
