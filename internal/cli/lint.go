package cli

import (
	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/lint"
)

func (a *App) lintCommand() *cobra.Command {
	call := &call{app: a, prefersTargets: true, needsInput: true}
	command := &cobra.Command{
		Use:   "lint [DIR]",
		Short: "Show what stock Flux would get wrong",
		Long: `Show each place where Flux's own postBuild fails, or gives another value than was
meant. It needs no cluster, and writes nothing.

Without DIR, it checks the targets of .flux-transform.yaml.`,
		Example: `  flux-transform lint --recursive clusters/prod
  flux-transform lint apps/prod --vars-file prod.env`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			if err := call.selectBuilds(paths); err != nil {
				return err
			}
			var results job.Results
			for _, settings := range call.Jobs {
				results = append(results, lint.Run(command.Context(), job.Request{Host: a.host(), Settings: settings}))
			}
			return call.report(results.Report(false), a.Stdout)
		},
	}
	call.addFlags(command, config.VariableOptions, config.BuildOptions, config.ClusterOptions, config.ReportOptions, config.LimitOptions)
	return command
}

// selectBuilds makes a build of each job, since Flux builds whatever it is given.
func (c *call) selectBuilds(paths []string) error {
	if err := c.selectJobs(config.Build, paths); err != nil {
		return err
	}
	var builds []config.Settings
	for _, settings := range c.Jobs {
		settings.Output, settings.Split = "", false
		if settings.Builds() {
			builds = append(builds, settings)
			continue
		}
		for _, path := range settings.Path {
			settings.Mode, settings.Path = config.Build, []string{path}
			builds = append(builds, settings)
		}
	}
	c.Jobs = builds
	return c.applyFlags()
}
