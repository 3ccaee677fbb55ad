package chart

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/worker"
)

const taskName = "chart"

// Task returns the worker's side of Render.
func Task() worker.Task { return worker.Task{Name: taskName, Do: serve} }

// order starts the task.
type order struct {
	Release helm.Release
	Options relocate.Options
}

// answer ends the task, unless it asks for a schema.
type answer struct {
	WantsSchema string

	Unread   []helm.UnreadSchema
	Refusals []helm.Refusal
	// Failure says why there is no result. It holds nothing from a Secret.
	Failure            string
	IsWrongKubeVersion bool
	Result             relocate.Result
}

// call is the parent's side of the exchange. fetch returns nil for a schema that is not to be had.
func call(ctx context.Context, c *worker.Conn, o order, fetch func(context.Context, string) []byte) (answer, error) {
	err := worker.Send(c, o)
	for err == nil {
		var a answer
		if a, err = worker.Receive[answer](c); err != nil || a.WantsSchema == "" {
			return a, err
		}
		err = worker.Send(c, fetch(ctx, a.WantsSchema))
	}
	return answer{}, err
}

func serve(c *worker.Conn) error {
	o, err := worker.Receive[order](c)
	if err != nil {
		return err
	}
	var broken error
	fetch := func(url string) (data []byte, ok bool) {
		broken = cmp.Or(broken, worker.Send(c, answer{WantsSchema: url}))
		if broken == nil {
			data, broken = worker.Receive[[]byte](c)
		}
		return data, len(data) > 0
	}
	a, err := worker.Recovering(func() (answer, error) { return work(o, fetch), nil })
	if err != nil { // A panic may quote a secret.
		a = answer{Failure: "Helm or kustomize crashed on it"}
	}
	return cmp.Or(broken, worker.Send(c, a))
}

func work(o order, fetch func(url string) ([]byte, bool)) (a answer) {
	renderer, err := helm.New(o.Release)
	if refusal, ok := errors.AsType[*helm.Refusal](err); ok {
		return answer{Refusals: []helm.Refusal{*refusal}}
	}
	if err != nil {
		_, a.IsWrongKubeVersion = errors.AsType[*helm.KubeVersionError](err)
		a.Failure = err.Error()
		return a
	}
	values, err := renderer.Values(nil)
	if err != nil {
		return answer{Failure: renderer.Discreet(err)}
	}
	a.Unread, a.Refusals = renderer.ReadSchemas(fetch), renderer.Check(values)
	if slices.ContainsFunc(o.Release.ValuesFrom, func(from helm.ValuesFrom) bool { return from.Unknown }) {
		a.Refusals = slices.DeleteFunc(a.Refusals, func(r helm.Refusal) bool { return r.MayBeMended })
	}
	if len(a.Refusals) > 0 {
		return a
	}
	if a.Result, err = relocate.Run(renderer, values, o.Options); err != nil && renderer.GuessUnknown() {
		a.Result, err = relocate.Run(renderer, values, o.Options)
	}
	if err != nil {
		a.Failure = renderer.Discreet(err)
	}
	return a
}
