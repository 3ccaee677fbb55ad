package cli

import (
	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/report"
)

func (a *App) krmCommand() *cobra.Command {
	call := &call{app: a, format: "text"}
	command := &cobra.Command{
		Use:   "krm",
		Short: "Run as a KRM function, for kustomize and kpt",
		Long: `Read a ResourceList from standard input, and write it with its items transformed.

Settings come from the spec of its functionConfig, under the names of
.flux-transform.yaml, and from flags. Diagnostics are added to its results.`,
		Example: `  kpt fn eval --exec 'flux-transform krm' -- chat_id=123456789 registry=registry.example.com`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			o, err := job.Function(command.Context(), a.host(), call.Assignments)
			if err != nil {
				return err
			}
			// kustomize shows standard error, and not the results.
			return call.printAndReport(o.Stream, report.Report{Diagnostics: o.Diagnostics}, a.Stderr)
		},
	}
	call.addOptions(command, config.VariableOptions, config.RepairOptions, config.ImageOptions, config.LimitOptions)
	return command
}
