package chart

import (
	"errors"
	"slices"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/flux/chart/typing"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/worker"
)

var task = worker.NewFunction("chart", func(o order) (answer, error) {
	a, err := worker.Recovering(func() (answer, error) { return work(o), nil })
	if err != nil { // A panic may quote a secret.
		a = answer{Failure: "Helm or kustomize crashed on it"}
	}
	return a, nil
})

// Task returns the worker's side of Render.
func Task() worker.Task { return task.Task }

// order starts the task.
type order struct {
	Release helm.Release
	Options relocate.Options
	// Open, if set, asks for verdicts on these values, in place of a result.
	Open []typing.Value
}

// answer ends the task.
type answer struct {
	Unread   []helm.UnreadSchema
	Refusals []helm.Refusal
	// Failure says why there is no result. It holds nothing from a Secret.
	Failure            string
	IsWrongKubeVersion bool
	Result             relocate.Result
	Verdicts           []hooks.Verdict
}

func work(o order) (a answer) {
	renderer, err := helm.New(o.Release)
	if refusal, ok := errors.AsType[*helm.Refusal](err); ok {
		return answer{Refusals: []helm.Refusal{*refusal}}
	}
	if err != nil {
		return answer{Failure: err.Error(), IsWrongKubeVersion: errors.Is(err, helm.ErrKubeVersion)}
	}
	values, err := renderer.Values(nil)
	if err != nil {
		return answer{Failure: renderer.Discreet(err)}
	}
	a.Unread = renderer.ReadSchemas()
	if o.Open != nil {
		renderer.GuessUnknown()
		a.Verdicts = typing.Decide(renderer, o.Open)
		return a
	}
	a.Refusals = renderer.Check(values)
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
