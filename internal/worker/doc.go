// Package worker runs code that cannot be trusted to end in processes that can be killed.
//
// kustomize, Helm and Go's templates cannot be cancelled, keep global state,
// and use any amount of time and memory on a small input. So they run in copies
// of this program. A worker does one task at a time, is reused, and ends when
// its standard input closes, so it cannot outlive its parent.
package worker
