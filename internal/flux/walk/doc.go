// Package walk works out what a cluster would hold once Flux has settled.
//
// Each object that makes others is a task in a work queue. A task reads what it
// needs from the objects found so far, and gives its own. If it lacks something
// that may yet come, it waits until nothing else can run. It runs again only if
// something that it has read changes, so the cost of a walk is linear.
//
// To follow one more kind, write a maker and list it in kinds.go.
package walk
