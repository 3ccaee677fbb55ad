package cli

import (
	"os"

	"github.com/flux-transform/flux-transform/internal/job"
)

// Main runs the command in this process, and returns its exit code.
func Main(version string) int {
	app := App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Version: version}
	job.SilenceKustomize()
	return app.Run(os.Args[1:])
}
