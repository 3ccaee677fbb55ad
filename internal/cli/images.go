package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/internal/output/report"
)

func (a *App) imagesCommand() *cobra.Command {
	call := &call{app: a}
	var pairs bool
	command := &cobra.Command{
		Use:   "images [PATH...]",
		Short: "List each image reference, its place and its mirror name",
		Long: `List each image reference, its place and its mirror name, or why it is left.

It reads the same input as render, and writes no manifests.`,
		Example: `  flux-transform images apps
  flux-transform images apps --registry registry.example.com --format json
  flux-transform images apps --registry registry.example.com --pairs | xargs -n2 crane copy`,
		RunE: func(command *cobra.Command, paths []string) error {
			jobs, err := call.jobsFor(config.Render, paths)
			if err == nil {
				jobs, err = call.withFlags(jobs)
			}
			if err != nil {
				return err
			}
			return call.listImages(command.Context(), jobs, pairs)
		},
	}
	call.addFlags(command, config.VariableOptions, config.ImageOptions, config.InputOptions, config.LimitOptions)
	command.Flags().BoolVar(&pairs, "pairs", false, `print one "source destination" for each image to copy`)
	return command
}

func (c *call) listImages(ctx context.Context, jobs []config.Settings, pairs bool) error {
	var found report.Report
	for _, settings := range jobs {
		if pairs && !settings.Images.HasMirror() {
			return errors.New("--pairs needs a destination: pass --registry or --mirror")
		}
		o := job.ListImages(ctx, job.Request{Host: c.app.host(), Settings: settings})
		found.Diagnostics, found.Images = append(found.Diagnostics, o.Diagnostics...), append(found.Images, o.Images...)
	}
	c.app.progress.clear()
	if c.format == "json" && !pairs {
		return c.report(found, c.app.Stdout)
	}

	write, faults := report.ImageTable, fault.List(found.Diagnostics)
	if pairs {
		write = report.ImagePairs
		for _, image := range found.Images {
			if image.Left == "" && (image.Partial || image.Secret) && !image.Selector {
				faults.Warn(image.Place, rules.ImageNotListed, "this is mirrored and has no pair, since its full name is not in the YAML or is secret",
					"copy the images that it stands for by their full names")
			}
		}
	}
	// A script that copies the pairs must not get some of them.
	if !pairs || !faults.Failed() {
		if err := write(c.app.Stdout, found.Images); err != nil {
			return outputError{err}
		}
	}
	return c.report(report.Report{Diagnostics: faults}, c.app.Stderr)
}
