// Package outdir brings an output folder up to date, all at once or not at all.
//
// It removes only files that an earlier run wrote, which it knows from a list
// that it keeps in the folder. It never follows a symbolic link inside it.
// Runs on the same folder take turns.
package outdir
