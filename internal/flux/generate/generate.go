// Package generate does what source-watcher and Flux Operator do with their objects:
// it makes the artifacts of an ArtifactGenerator, and the objects of a ResourceSet or a FluxInstance.
package generate

import (
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Fault is what is wrong with a field of an object.
type Fault struct {
	At           *yamledit.Node
	Message, Fix string
	// Limit is set, in place of Message and Fix, if the field leads past a limit.
	Limit []transform.Diagnostic
}

func faultAt(at *yamledit.Node, err error) *Fault { return &Fault{At: at, Message: err.Error()} }
