// Command sidecar renders Flux sources, and publishes the results for kustomize-controller.
package main

import (
	"os"

	"github.com/flux-transform/flux-transform/internal/sidecar"
)

// version is set by the linker in a release build.
var version string

func main() { os.Exit(sidecar.Main(version)) }
