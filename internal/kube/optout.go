package kube

import "github.com/flux-transform/flux-transform/internal/yamledit"

// The labels or annotations that opt an object out, and their value.
const (
	SubstituteKey = "kustomize.toolkit.fluxcd.io/substitute"
	ImagesKey     = "flux-transform.dev/images"
	Disabled      = "disabled"
)

// OptOut is a set of things that an object does not want done to it.
type OptOut uint8

// The members of an OptOut.
const (
	NoSubstitution OptOut = 1 << iota
	NoMirroring
)

// OptOutOfEntry returns the opt-out that one label or annotation makes.
func OptOutOfEntry(key, value string) OptOut {
	switch {
	case value == Disabled && key == SubstituteKey:
		return NoSubstitution
	case value == Disabled && key == ImagesKey:
		return NoMirroring
	default:
		return 0
	}
}

// OptOutOfMap returns the opt-outs in a map of labels or annotations.
func OptOutOfMap(entries *yamledit.Node) OptOut {
	return OptOutOfEntry(SubstituteKey, entries.Get(SubstituteKey).Text()) |
		OptOutOfEntry(ImagesKey, entries.Get(ImagesKey).Text())
}

// OptOutOf returns the opt-outs in an object's metadata or a generator's options.
func OptOutOf(metadata *yamledit.Node) OptOut {
	return OptOutOfMap(metadata.Get("labels")) | OptOutOfMap(metadata.Get("annotations"))
}

// OptsOut reports whether an object does not want that done to it.
func OptsOut(object *yamledit.Node, of OptOut) bool { return OptOutOf(object.Get("metadata"))&of != 0 }
