// Package kustomize runs kustomize as Flux does, and remembers where each value came from.
//
// kustomize drops the author's quotes and tags, which the transform needs. So
// the output is written anew, each placeholder in the style of its source. The
// source is found by the scalar's text. Where sources spell that text differently,
// a second build, with a mark inside each, tells which one won. The first
// build alone decides all content, since marks change hashes.
//
// kustomize itself runs in a worker process, and asks this one for every file.
package kustomize
