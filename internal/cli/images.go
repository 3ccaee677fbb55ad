package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/mirror"
	"github.com/flux-transform/flux-transform/internal/report"
)

func (a *App) imagesCommand() *cobra.Command {
	call := &inventoryCall{call: call{app: a}}
	var pairs bool
	command := &cobra.Command{
		Use:   "images [PATH...]",
		Short: "List each image, its mirror name, and what still comes from outside",
		Long: `List each image with its mirror name, or why it is left, and then what still
comes from outside the mirror, by host. --format json has every place.

It reads the same input as render or, with --build or --recursive, as build, and
writes no manifests.`,
		Example: `  flux-transform images apps
  flux-transform images --recursive clusters/prod --charts --oci-sources --format json
  flux-transform images apps --registry registry.example.com --pairs`,
		RunE: func(command *cobra.Command, paths []string) error {
			if err := call.selectInputs(paths); err != nil {
				return err
			}
			return call.listImages(command.Context(), pairs)
		},
	}
	call.addInputFlags(command)
	command.Flags().BoolVar(&pairs, "pairs", false, `print one "source destination" for each image to copy`)
	return command
}

// inventoryCall is a call that reads the input of render or of build, and writes no manifests.
type inventoryCall struct {
	call
	builds bool
}

func (c *inventoryCall) addInputFlags(command *cobra.Command) {
	c.addFlags(command, groupsBut(config.RepairOptions, config.RelinkOptions, config.OutputOptions)...)
	c.flags.BoolVar(&c.builds, "build", false, "run kustomize first, as build does")
}

// selectInputs sets the call's jobs. They are builds if an option needs that.
func (c *inventoryCall) selectInputs(paths []string) error {
	mode := config.Render
	if c.builds || slices.ContainsFunc([]string{"recursive", "kustomization-file"}, c.flags.Changed) {
		mode = config.Build
	}
	if err := c.selectJobs(mode, paths); err != nil {
		return err
	}
	for i, settings := range c.Jobs {
		assigned, _ := settings.With(c.Assignments) // applyFlags reports a wrong value.
		if !settings.Builds() && (mode == config.Build || assigned.Charts) {
			c.Jobs[i].Mode = config.Build
		}
		// The config file asks for that before output is written, and the mirror is filled before then.
		c.Jobs[i].VerifyImages = false
	}
	return c.applyFlags()
}

func lacksMirror(settings config.Settings) bool { return !settings.Images.HasMirror() }

// needsMirror is lacksMirror before a run. A recursive one may yet find SourceTransforms that have mirrors of their own.
func needsMirror(settings config.Settings) bool {
	return lacksMirror(settings) && settings.Mode != config.Recursive
}

var (
	errPairsWithoutMirror = errors.New("--pairs needs a destination: pass --registry or --mirror")
	errCopyWithoutMirror  = errors.New("copy needs a destination: pass --registry or --mirror, or --save")
)

func (c *inventoryCall) listImages(ctx context.Context, pairs bool) error {
	if pairs && slices.ContainsFunc(c.Jobs, needsMirror) {
		return errPairsWithoutMirror
	}
	var results job.Results
	for _, settings := range c.Jobs {
		results = append(results, mirror.List(ctx, job.Request{Host: c.app.host(), Settings: settings}, pairs))
	}
	results.CheckCollisions()
	found := results.Report(true)
	found.Changes = nil
	list := ""
	switch {
	case !pairs && c.format == "json":
		return c.report(found, c.app.Stdout)
	case !pairs:
		list = report.ImageTable(found.Images) + report.OutsideSummary(found.Outside)
	case results.Failed(): // A script that copies the pairs must not get only some of them.
	case slices.ContainsFunc(results, mirror.IsMissing):
		return errPairsWithoutMirror
	default:
		list = report.ImagePairs(found.Images)
	}
	found.Images, found.Outside = nil, nil
	return c.printAndReport([]byte(list), found, c.app.Stderr)
}
