package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/migrate"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

func (a *App) migrateCommand() *cobra.Command {
	call := &call{app: a}
	var acceptsChanges, isRecursive, writes bool
	var from []string
	command := &cobra.Command{
		Use:   "migrate FILE",
		Short: "Move a Kustomization's postBuild into a SourceTransform",
		Long: `Print FILE with a SourceTransform before each Flux Kustomization that has a
postBuild, and with that Kustomization pointed at it.

With --recursive, move every Kustomization of FILE, and have the sidecar move all
below them. That sees the patches and the values that parents give.

It builds each from the repository, and refuses if a name or a value would differ
from stock Flux's. Variables stand in for the ConfigMaps and Secrets of the cluster.`,
		Example: `  flux-transform migrate --recursive clusters/prod/apps.yaml --registry registry.example.com --write
  flux-transform migrate clusters/prod/apps.yaml --vars-file clusters/prod/settings.yaml
  flux-transform migrate clusters/prod/apps.yaml --secret-vars-file <(kubectl -n flux-system get secret vars -o yaml)`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			settings, err := config.Settings{KustomizationFile: files[0]}.With(call.Assignments)
			if err != nil {
				return err
			}
			if settings.Undefined == transform.UndefinedKeep {
				return errors.New("--undefined keep would leave variables to Flux, and migrate moves their values away from it")
			}
			if isRecursive {
				settings.Mode, settings.Path = config.Recursive, from
			} else if from != nil || settings.Source != nil || settings.Charts {
				return errors.New("--from, --source and --charts need --recursive")
			}
			var faults fault.List
			host := a.host()
			options := job.LoadOptions(job.Request{Host: host, Settings: settings}, &faults)
			text := migrate.Run(command.Context(), migrate.Request{Settings: settings, Options: options, NewWalker: host.WalkerFrom, AcceptsChanges: acceptsChanges}, &faults)
			found := report.Report{Diagnostics: faults}
			if !faults.Failed() {
				if !writes {
					return call.printAndReport([]byte(text), found, a.Stderr)
				}
				if err := migrate.ReplaceFile(files[0], text); err != nil {
					return outputError{err}
				}
			}
			return call.report(found, a.Stderr)
		},
	}
	names := []string{"var", "vars-file", "secret-vars-file", "env", "env-prefix", "undefined", "schema", "root", "kustomization-name", "source", "charts", "ignore", "limit"}
	call.addOptionsIf(command, func(option config.Option) bool {
		return slices.Contains(names, option.Name) || option.Group == config.ImageOptions && !option.NeedsInventory()
	})
	call.addFormat(command)
	command.Flags().BoolVar(&isRecursive, "recursive", false, "move the Kustomizations below those of FILE too, now and later")
	command.Flags().StringArrayVar(&from, "from", nil, "the `DIR` that Flux starts from (default: each that leads to FILE)")
	command.Flags().BoolVar(&writes, "write", false, "change FILE, instead of printing it")
	command.Flags().BoolVar(&acceptsChanges, "accept-changes", false, "go on even if a name or a value changes, or cannot be compared")
	return command
}
