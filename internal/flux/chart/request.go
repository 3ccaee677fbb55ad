package chart

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Request is one release to render.
type Request struct {
	Chart *Chart
	// Release is the HelmRelease, with its variables substituted and its images as they were written.
	Release *yamledit.Node
	// Locate returns where a node of Release was written.
	Locate func(*yamledit.Node) transform.Place
	// Lookup returns what an entry of valuesFrom names.
	Lookup func(ValuesRef) Values
	// Secrets are the secret variables that have been substituted.
	Secrets secret.Values
	// FetchSchema returns a schema that a remote $ref names. It may be nil. An error gives a warning.
	FetchSchema func(ctx context.Context, url string) ([]byte, error)

	// KeepsVariables is set if Release holds placeholders that Flux has yet to fill in.
	KeepsVariables bool
	// KubeVersion is guessed if it is empty.
	KubeVersion string
	// APIVersions add to the stable ones of Kubernetes itself. See ServedBy.
	APIVersions []string

	// Images says where references go. With StrictImages, the warnings about them are errors.
	Images images.Options
	// ListsOnly gives each reference its name in the mirror without looking for the change, which takes more renders.
	ListsOnly bool
	// VersionFloats is set if the chart may be another version when the cluster runs the changed release.
	VersionFloats bool
	// KeepsObjects fills Result.Objects, at the cost of more renders.
	KeepsObjects bool
	Limits       transform.Limits

	// Memory, if set, spares the render of a release that an earlier run has seen. It takes none that holds one of Secrets,
	// or a Secret's values. Leave it out for a release or a chart that a secret has gone into in another way.
	Memory *Memory
	// OnRender, if set, is called when a worker starts on the release, and what it returns when the worker is done.
	OnRender func() (end func())
}

// ServedBy returns what a CustomResourceDefinition adds to Request.APIVersions. For another object it returns nil.
func ServedBy(crd *yamledit.Node) []string { return helm.ServedBy(crd) }

// ValuesRef is a key of a ConfigMap or Secret.
type ValuesRef struct{ Kind, Namespace, Name, Key string }

// Values is the answer to a ValuesRef.
type Values struct {
	State State
	// Why and Fix are for the state Unknown. Why follows the name of the object in a sentence.
	Why, Fix string
	// Text is decoded, and has its variables substituted.
	Text string
	// Locate, if set, returns where the value at a path in Text was written. Without it, a fault is placed at the entry of valuesFrom.
	Locate func(path []string) transform.Place
}

// State says what is known of a ValuesRef.
type State uint8

// The states of a ValuesRef.
const (
	// Unknown means that the cluster may have it, but that it cannot be read here.
	Unknown State = iota
	// Missing means that the object or its key does not exist, which is an error unless the entry is optional.
	Missing
	// Found means that Text holds it.
	Found
	// FoundSecret means that Text holds it, and must be neither shown nor copied. What a Secret gives counts as such anyway.
	FoundSecret
)
