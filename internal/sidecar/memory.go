package sidecar

import (
	"cmp"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flux-transform/flux-transform/internal/sidecar/controller"
	"github.com/flux-transform/flux-transform/transform"
)

// limitMemory sets the soft limit of this process, and returns buildMemory. If
// the processes together passed the container's limit, the kernel would kill them all.
func limitMemory(o controller.Options) int {
	container, err := memlimit.FromCgroup()
	if err != nil {
		log.Log.V(1).Info("the container has no memory limit", "cause", err.Error())
		return o.Limits.BuildMemory
	}
	build, own := shareMemory(int(min(container, math.MaxInt)), o.Concurrent, o.Limits.BuildMemory)
	debug.SetMemoryLimit(min(int64(own), debug.SetMemoryLimit(-1))) // A lower GOMEMLIMIT stays.
	log.Log.Info("sharing the container's memory", "limit", container, "buildMemory", build)
	return build
}

// shareMemory gives each build and this process an equal share, unless the operator has chosen that of a build.
func shareMemory(container, builds, chosen int) (build, own int) {
	share := container / (builds + 1)
	build = cmp.Or(chosen, min(share, transform.Limits{}.WithDefaults().BuildMemory))
	return build, max(share, container-builds*build)
}
