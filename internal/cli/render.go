package cli

import (
	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
)

func (a *App) renderCommand() *cobra.Command {
	call := &call{app: a}
	command := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Transform files as they are laid out",
		Long: `Transform files as they are laid out, and change only the bytes that must change.

A PATH is a file or a folder; none, or -, is standard input. In a folder it
transforms manifests, kustomization files, their patches and their ConfigMap
inputs, and copies everything else.`,
		Example: `  flux-transform render secret.yaml --var chat_id=123456789
  flux-transform render apps -o rendered --vars-file prod.env --registry registry.example.com
  flux-transform render apps -o rendered --vars-file prod.env --check
  kustomize build . | flux-transform render --env-prefix APP_ --repair-types`,
		RunE: call.runIn(config.Render),
	}
	call.addFlags(command, groupsBut(config.BuildOptions, config.ClusterOptions, config.RelinkOptions)...)
	// Without the flag, the user would learn only that there is none.
	call.addOptionsIf(command, func(option config.Option) bool { return option.Name == "charts" })
	command.Flags().Lookup("charts").Hidden = true
	return command
}

func (a *App) buildCommand() *cobra.Command {
	call := &call{app: a}
	command := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Run kustomize as Flux does, then transform the result",
		Long: `Run kustomize as Flux does, then transform the result. The quotes and tags around
placeholders survive the build.

With --recursive it builds every Flux Kustomization that DIR leads to, each with
its own variables, into NAMESPACE/NAME folders.`,
		Example: `  flux-transform build apps/prod --vars-file prod.env
  flux-transform build --kustomization-file clusters/prod/apps.yaml
  flux-transform build --recursive clusters/prod -o rendered --undefined keep --relink GitRepository/rendered`,
		Args: cobra.MaximumNArgs(1),
		RunE: call.runIn(config.Build),
	}
	call.addFlags(command, groupsBut(config.InputOptions)...)
	call.flags.BoolVar(&call.expandsCharts, "expand-charts", false, "as --charts, and also print what each release renders, for a validator or a scanner")
	return command
}

// runIn returns the work of the command for a mode.
func (c *call) runIn(mode config.Mode) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, paths []string) error {
		if err := c.selectJobs(mode, paths); err != nil {
			return err
		}
		return c.run(command.Context())
	}
}
