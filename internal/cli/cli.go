// Package cli is the flux-transform command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/worker"
)

// The exit codes.
const (
	exitDone   = 0
	exitFaults = 1
	exitUsage  = 2
	// exitDiffers is for diff --exit-code.
	exitDiffers = 3
	// exitInterrupted is what a shell reports after Ctrl-C.
	exitInterrupted = 130
)

// errFaults ends a command whose report has said what is wrong.
var errFaults = errors.New("the input has faults")

// outputError is a failure to write to a stream. Every other error is a wrong call.
type outputError struct{ error }

// App is the command, with all that it uses of its process.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Environ        []string
	// Version is set by a release build. Otherwise Go's build information gives it.
	Version string

	progress progress
	workers  *worker.Pool
	// signals end the context of the call. They arrive only once a job has asked for them.
	signals chan os.Signal
}

// Run runs the command and returns its exit code.
func (a *App) Run(ctx context.Context, args []string) int {
	a.workers = worker.NewGrowingPool()
	defer a.workers.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	signals := make(chan os.Signal, 1)
	a.signals = signals
	defer signal.Stop(signals)
	go func() {
		select {
		case <-signals:
			cancel()
		case <-ctx.Done():
		}
	}()
	root := a.Command()
	root.SetArgs(append([]string{}, args...)) // For nil, cobra would read os.Args.
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)

	command, err := root.ExecuteContextC(ctx)
	a.progress.clear()
	_, isOutput := errors.AsType[outputError](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, context.Canceled), ctx.Err() != nil:
		return exitInterrupted
	case errors.Is(err, errFaults):
		return exitFaults
	case errors.Is(err, errDiffers):
		return exitDiffers
	case isOutput:
		fmt.Fprintf(a.Stderr, "flux-transform: %v\n", err)
		return exitFaults
	default:
		message := report.Printable(strings.Join(strings.Fields(err.Error()), " "))
		fmt.Fprintf(a.Stderr, "flux-transform: %s\nRun '%s --help' for usage.\n", message, command.CommandPath())
		return exitUsage
	}
}

// Command returns the bare command, with all others below it.
func (a *App) Command() *cobra.Command {
	call := &call{app: a}
	command := &cobra.Command{
		Use:   "flux-transform",
		Short: "Substitute ${VAR} in Kubernetes YAML without losing types, and mirror its images",
		Long: `Substitute ${VAR} in Kubernetes YAML without losing types, and mirror its images.

Without a command, it runs the targets of .flux-transform.yaml.`,
		Example: `  flux-transform render app.yaml --var chat_id=123456789 --registry registry.example.com
  flux-transform --target prod
  flux-transform --check`,
		Version:       a.version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			file, err := call.loadConfig()
			if err != nil {
				return err
			}
			if call.Jobs, err = file.Select(call.Targets); err != nil {
				return err
			}
			call.UsesTargets = true
			return call.run(command.Context())
		},
	}
	command.SetUsageFunc(usage)
	call.addFlags(command, config.Groups()...)
	command.AddCommand(a.renderCommand(), a.buildCommand(), a.lintCommand(), a.diffCommand(), a.imagesCommand(), a.copyCommand(), a.policyCommand(), a.migrateCommand(), a.krmCommand())
	return command
}

func (a *App) version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(a.Version, info.Main.Version, "(devel)")
	}
	return cmp.Or(a.Version, "(devel)")
}

func (a *App) host() job.Host {
	host := job.Host{Stdin: a.Stdin, Environ: a.Environ, Workers: a.workers}
	if isTerminal(a.Stderr) && !slices.Contains(a.Environ, "TERM=dumb") {
		a.progress.terminal, host.Progress = a.Stderr, a.progress.start
	}
	return host
}

// usesColour follows https://no-color.org.
func (a *App) usesColour() bool {
	return isTerminal(a.Stderr) && !slices.ContainsFunc(a.Environ, func(entry string) bool {
		return entry == "TERM=dumb" || strings.HasPrefix(entry, "NO_COLOR=") && entry != "NO_COLOR="
	})
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Main runs the command in this process, and returns its exit code.
func Main(version string) int {
	job.ServeWorker()
	app := App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Version: version}
	return app.Run(context.Background(), os.Args[1:])
}
