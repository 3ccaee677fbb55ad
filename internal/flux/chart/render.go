// Package chart renders a HelmRelease as helm-controller would, lists the images
// that it runs, and finds the proved change that moves them to the mirror.
//
// Load or Unpack reads a chart, Render does the rest in a worker, and
// Change.ApplyTo edits the release. Nothing here reaches the
// network or a cluster: the caller supplies what lies outside the chart.
// A program that calls Render must pass Task to worker.Serve.
package chart

import (
	"context"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/flux/chart/typing"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Result is what a release runs.
type Result struct {
	// Chart is the name in Chart.yaml.
	Chart string
	// Images has each reference of the release as it was given, in the order of the render.
	Images []Image
	// Logins says what has become of the pull secret.
	Logins relocate.Logins
	// Change moves them to the mirror. It has been proved.
	Change Change
	// Objects is filled if the request asks for it, or if MakesFlux is set. It includes hooks.
	Objects []Object
	// MakesFlux is set if any of them is one of Flux's.
	MakesFlux bool
	// KeepsVariables is as in the request.
	KeepsVariables bool
	// LocateValue returns where the user has written a value whose text matches, and which a rendered field may
	// come from. Without one, it returns the place of the release.
	LocateValue func(field *yamledit.Node, matches func(string) bool) (place transform.Place, isGiven bool)
}

// Image is a reference in a render. Its Place is that of the release.
type Image struct {
	transform.Image
	// InObject and InField say where it stands in the render.
	InObject, InField string
}

// Object is a rendered object, with the fields that a comparison must pass over or hide.
type Object = relocate.Object

// rendering is the state of one call of Render.
type rendering struct {
	Request
	spec *yamledit.Node
	// valuesFrom has the answer for each entry, whose Why starts with the name of its object.
	valuesFrom []Values
	faults     fault.List
}

// Render renders a release in a worker. It is safe for concurrent use with different releases.
//
// The result is nil if the release is not rendered, and the faults then say why. That is an error,
// unless values that are Unknown may be the cause: then it is a warning of the rule rules.NotInGit.
// With a result, the faults warn of such values, of schemas that were not read and of images that are left.
func Render(ctx context.Context, pool *worker.Pool, request Request) (*Result, fault.List) {
	r := &rendering{Request: request, spec: request.Release.Get("spec")}
	release := r.readRelease()
	if r.faults.Failed() {
		return nil, r.faults
	}
	a, err := r.askWithSchemas(ctx, pool, order{Release: release, Options: r.Options})
	if err != nil {
		if !r.faults.Killed(r.place(), "the chart "+r.Chart.Name, err, r.Limits) {
			r.faults.Error(r.place(), rules.Chart, "the chart "+r.Chart.Name+" cannot be rendered: "+err.Error(), "run it again")
		}
		return nil, r.faults
	}
	r.reportSchemas(ctx, a.Unread)
	if !release.SkipsSchema {
		r.reportRemoteSchema(a.Unread)
	}
	for _, refusal := range a.Refusals {
		r.reportRefusal(refusal)
	}
	if a.Failure != "" {
		r.reportFailure(a)
	}
	if a.Failure != "" || len(a.Refusals) > 0 {
		return nil, r.faults
	}
	r.reportUnknown()
	result := &Result{
		Chart: r.Chart.Name, Change: Change{a.Result.Settings, a.Result.PostRenderer},
		MakesFlux: a.Result.MakesFlux, KeepsVariables: r.KeepsVariables, LocateValue: r.locateSource,
	}
	if r.Keeps != relocate.NoObjects || result.MakesFlux {
		result.Objects = a.Result.Objects
	}
	result.Logins = r.reportLogins(a.Result.Logins, release.Namespace)
	r.reportRepeats(a.Result.Repeats)
	result.Images = r.reportImages(a.Result)
	return result, r.faults
}

// DecideTypes returns what the chart says about each of a release's open values. It returns nil if it cannot
// be rendered at all, which Render reports.
func DecideTypes(ctx context.Context, pool *worker.Pool, request Request, open []typing.Value) []hooks.Verdict {
	request.Options = relocate.Options{}
	r := &rendering{Request: request, spec: request.Release.Get("spec")}
	a, _ := r.askWithSchemas(ctx, pool, order{Release: r.readRelease(), Open: open})
	return a.Verdicts
}

// askWithSchemas is ask, and asks again if the check of the values needs a remote schema that their type did not.
func (r *rendering) askWithSchemas(ctx context.Context, pool *worker.Pool, o order) (answer, error) {
	r.Chart.ValuesType(ctx)
	for {
		o.Release.RemoteSchemas = r.Chart.remote.fetched()
		a, err := r.ask(ctx, pool, o)
		isFetched := func(schema helm.UnreadSchema) bool {
			if _, wasGiven := o.Release.RemoteSchemas[schema.URL]; wasGiven || schema.URL == "" {
				return false
			}
			_, err := r.Chart.remote.get(ctx, schema.URL)
			return err == nil
		}
		if !slices.ContainsFunc(a.Unread, isFetched) {
			return a, err
		}
	}
}

func (r *rendering) place() transform.Place { return r.Locate(r.Release) }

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

	// KeepsVariables is set if Release holds placeholders that Flux has yet to fill in.
	KeepsVariables bool
	// FollowsReleases is set if the caller renders the releases that the chart makes.
	FollowsReleases bool
	// IsTemplated is set if a template makes the release, so that no change can be made to it.
	IsTemplated bool
	// KubeVersion is guessed if it is empty.
	KubeVersion string
	// APIVersions add to the stable ones of Kubernetes itself. See helm.ServedBy.
	APIVersions []string

	relocate.Options
	Limits transform.Limits

	// Memory, if set, spares the render of a release that an earlier run has seen. It takes none that holds one of Secrets,
	// or a Secret's values. Leave it out for a release or a chart that a secret has gone into in another way.
	Memory *Memory
	// OnRender, if set, is called when a worker starts on the release, and what it returns when the worker is done.
	OnRender func() (end func())
}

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
