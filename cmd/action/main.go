// Command action is the program behind the GitHub Action in action.yml.
package main

import (
	"os"

	"github.com/flux-transform/flux-transform/internal/action"
)

// version is set by the linker in a release build.
var version string

func main() { os.Exit(action.Main(version)) }
