//go:build linux || darwin

package outdir

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// claim marks a stage as in use until release is called or the process dies.
// Where the file system has no locks, no stage is ever taken for a leftover.
func claim(stage string) (release func(), ok bool) {
	folder, err := os.Open(stage)
	if err != nil {
		return func() {}, false
	}
	return func() { folder.Close() }, unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

// removeLeftovers removes the stages in parent whose runs were killed. They harm nothing, so neither does a failure.
func removeLeftovers(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), stagePrefix) {
			continue
		}
		// An empty stage may be about to be claimed.
		stage := filepath.Join(parent, entry.Name())
		if content, _ := os.ReadDir(stage); len(content) == 0 {
			continue
		}
		release, isAbandoned := claim(stage)
		if isAbandoned {
			_ = os.RemoveAll(stage)
		}
		release()
	}
}
