//go:build !linux

package worker

// confine does nothing here: the worker's own watch on its memory is the only guard.
func confine(Limits) error { return nil }
