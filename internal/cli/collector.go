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
	// Between collections the heap may grow by leastRoom or by leastPercent, whichever is more. Go would let it double.
	leastRoom    = 8 << 20
	leastPercent = 25
)

// paceCollector has a small run collect garbage seldom, and a large one often.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	keepRoom(smallRun)
}

// keepRoom sets a memory limit, and after each collection raises it as far as leastRoom needs.
func keepRoom(limit int64) {
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new(*int), func(limit int64) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/goal:bytes"}}
		metrics.Read(heap)
		live, goal := int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())
		if live*leastPercent/100 < leastRoom {
			keepRoom(limit + max(0, live+leastRoom-goal))
			return
		}
		debug.SetGCPercent(leastPercent)
		debug.SetMemoryLimit(math.MaxInt64)
	}, limit)
}
