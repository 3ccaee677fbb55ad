package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// smallRun is memory that any run may use. With the program's own pages it stays under 64 MiB.
	smallRun = 38 << 20
	// smallHeap is the most live data that leaves a small run room for its garbage.
	smallHeap = 24 << 20
	// largePercent is how far a larger heap may grow between collections. Go would let it double.
	largePercent = 25
)

// paceCollector has a small run collect garbage seldom, and a large one often.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(smallRun)
	watchHeap()
}

// watchHeap calls itself after each collection, until the heap is large.
func watchHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); live[0].Value.Uint64() <= smallHeap {
		runtime.AddCleanup(new(*int), func(struct{}) { watchHeap() }, struct{}{})
		return
	}
	debug.SetGCPercent(largePercent)
	debug.SetMemoryLimit(math.MaxInt64)
}
