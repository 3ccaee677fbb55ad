// Package cluster builds Flux Kustomizations as a cluster would: each from
// its own path, with its own variables, and with the changes that the
// Kustomization which applies it has made to it.
package cluster
