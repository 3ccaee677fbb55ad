//go:build !unix

package outdir

import "io/fs"

// isReadOnly is false on Windows, where the read-only flag of a folder does not protect it.
func isReadOnly(string, fs.FileMode) bool { return false }
