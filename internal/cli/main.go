package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/flux-transform/flux-transform/internal/frontend"
)

// Main runs the command in this process, and returns its exit code.
func Main(version string) int {
	app := App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Version: version}
	frontend.SilenceKustomize()
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	return app.Run(os.Args[1:])
}

// paceCollector sets, now and after each collection, how far the heap may grow before the next.
// Go would let it double. But most of ours is text, which a collection does not
// read, so the room goes by what it does read.
func paceCollector() {
	const leastRoom, leastPercent, mostPercent = 8 << 20, 10, 200
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	live, room := max(1, heap[0].Value.Uint64()), max(leastRoom, heap[1].Value.Uint64()/2)
	debug.SetGCPercent(int(min(max(leastPercent, 100*room/live), mostPercent)))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
