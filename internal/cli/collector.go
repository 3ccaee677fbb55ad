package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// collector paces garbage collection.
type collector struct {
	// builds is set once the run is known to call kustomize, whose garbage would keep the collector busy.
	builds atomic.Bool
}

// pace sets, now and after each collection, how far the heap may grow before the next.
// Go would let it double. But most of ours is text, which a collection does not
// read, so the room goes by what it does read.
func (c *collector) pace() {
	const leastPercent, mostPercent = 25, 600
	leastRoom := uint64(8 << 20)
	if c.builds.Load() {
		leastRoom = 48 << 20
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	// Go's own least heap is 4 MiB times the percentage.
	live, room := max(4<<20, heap[0].Value.Uint64()), max(leastRoom, heap[1].Value.Uint64()/2)
	debug.SetGCPercent(int(min(max(leastPercent, 100*room/live), mostPercent)))
	runtime.AddCleanup(new(*int), func(struct{}) { c.pace() }, struct{}{})
}
