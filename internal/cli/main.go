package cli

import (
	"context"
	"os"

	"github.com/flux-transform/flux-transform/internal/job"
)

// Main runs the command in this process, and returns its exit code.
func Main(version string) int {
	job.ServeWorker()
	app := App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Version: version}
	return app.Run(context.Background(), os.Args[1:])
}
