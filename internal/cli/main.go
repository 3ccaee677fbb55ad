package cli

import (
	"os"
	"runtime"

	"github.com/flux-transform/flux-transform/internal/frontend"
)

// Main runs the command in this process, and returns its exit code.
func Main(version string) int {
	app := App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Version: version}
	frontend.SilenceKustomize()
	// Most of what a run allocates is parse trees that die young. The ballast is
	// never touched, so it takes no memory, and has a small heap collected less often.
	ballast := make([]byte, 40<<20)
	defer runtime.KeepAlive(ballast)
	return app.Run(os.Args[1:])
}
