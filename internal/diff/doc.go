// Package diff compares what two revisions put into a cluster, object by
// object, and works out what Flux would delete on the way from one to the other.
//
// The caller builds both revisions and describes each as a Side. Compare gives
// a Result, which holds no secret value and can be written in several formats.
package diff
