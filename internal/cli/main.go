package cli

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/flux-transform/flux-transform/internal/frontend"
)

// Main runs the command in this process, and returns its exit code.
func Main(version string) int {
	app := App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Version: version}
	frontend.SilenceKustomize()
	// What lives long is mostly text, which costs the collector nothing, so it can run
	// often. The ballast is never touched and takes no memory: it spaces the runs out while the heap is small.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20)
	}
	ballast := make([]byte, 48<<20)
	defer runtime.KeepAlive(ballast)
	return app.Run(os.Args[1:])
}
