package chart

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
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
	// Change moves them to the mirror. It has been proved.
	Change Change
	// Objects is filled if the request asks for it. It includes hooks, and what is in crds/.
	Objects []Object
}

// Image is a reference in a render. Its Place is that of the release.
type Image struct {
	transform.Image
	// InObject and InField say where it stands in the render.
	InObject, InField string
	// Hook is the annotation helm.sh/hook of its object.
	Hook string
}

// Object is a rendered object, with the fields that a comparison must pass over or hide.
type Object = relocate.Object

// rendering is the state of one call of Render.
type rendering struct {
	Request
	spec *yamledit.Node
	// valuesFrom has the answer for each entry, whose Why starts with the name of its object.
	valuesFrom []Values
	// fetchErrors says, by URL, why a schema could not be fetched.
	fetchErrors map[string]error
	faults      fault.List
}

// Render renders a release in a worker. It is safe for concurrent use with different releases.
//
// The result is nil if the release is not rendered, and the faults then say why. That is an error,
// unless values that are Unknown may be the cause: then it is a warning of the rule rules.NotInGit.
// With a result, the faults warn of such values, of schemas that were not read and of images that are left.
func Render(ctx context.Context, pool *worker.Pool, request Request) (*Result, fault.List) {
	r := &rendering{Request: request, spec: request.Release.Get("spec"), fetchErrors: map[string]error{}}
	release := r.readRelease()
	if r.faults.Failed() {
		return nil, r.faults
	}
	options := relocate.Options{
		Images: r.Images, ListsOnly: r.ListsOnly, VersionFloats: r.VersionFloats, KeepsObjects: r.KeepsObjects,
		SkipsHooks: release.PostRenderStrategy == helm.NoHooks,
	}
	a, err := r.exchange(ctx, pool, order{release, options})
	if err != nil {
		if !r.faults.Killed(r.place(), "the chart "+r.Chart.Name, err, r.Limits) {
			r.faults.Error(r.place(), rules.Chart, "the chart "+r.Chart.Name+" cannot be rendered: "+err.Error(), "run it again")
		}
		return nil, r.faults
	}
	r.reportSchemas(a.Unread)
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
	result := &Result{Chart: r.Chart.Name, Change: Change{a.Result.Settings, a.Result.PostRenderer}}
	if r.KeepsObjects {
		result.Objects = a.Result.Objects
	}
	result.Images = r.reportImages(a.Result)
	return result, r.faults
}

func (r *rendering) ask(ctx context.Context, pool *worker.Pool, o order, fetch func(context.Context, string) []byte) (a answer, err error) {
	err = pool.Run(ctx, taskName, fault.WorkerLimits(r.Limits), func(ctx context.Context, c *worker.Conn) (err error) {
		if r.OnRender != nil {
			defer r.OnRender()()
		}
		a, err = call(ctx, c, o, fetch)
		return err
	})
	return a, err
}

func (r *rendering) fetchSchema(ctx context.Context, url string) []byte {
	if r.FetchSchema == nil {
		return nil
	}
	data, err := r.FetchSchema(ctx, url)
	r.fetchErrors[url] = err
	if err != nil {
		return nil
	}
	return data
}

func (r *rendering) place() transform.Place { return r.Locate(r.Release) }
