// Command flux-transform substitutes ${VAR} in Kubernetes YAML without losing
// types, and points its images at a mirror.
package main

import (
	"os"

	"github.com/flux-transform/flux-transform/internal/cli"
)

// version is set by the linker in a release build.
var version string

func main() { os.Exit(cli.Main(version)) }
