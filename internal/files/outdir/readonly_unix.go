//go:build unix

package outdir

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// isReadOnly looks at the mode too, since root passes every access check.
func isReadOnly(folder string, mode fs.FileMode) bool {
	return mode&0o222 == 0 || unix.Access(folder, unix.W_OK) != nil
}
