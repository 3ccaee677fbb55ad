package controller

import (
	"strings"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// task is the input of a render.
type task struct {
	job.Request
	spec job.Spec
}

// output is what a render has made.
type output struct {
	*job.Result
	moves job.Moves
}

// requestOf turns a spec into a job that lacks only its source's files and the cluster.
func requestOf(object *v1alpha1.SourceTransform, variables map[string]transform.Variable, highest transform.Limits) (task, error) {
	spec, err := yamledit.FromStruct(object.Spec)
	if err != nil {
		return task{}, err
	}
	settings, faults := config.FromSpec(spec, object.Namespace, variables, func(n *yamledit.Node) transform.Place {
		return transform.Place{File: strings.TrimSuffix("spec."+n.Path(nil), ".")}
	})
	if faults.Failed() {
		return task{}, stalled.fail(v1alpha1.InvalidSpecReason, "%s", summary(faults.Errors()))
	}
	settings.Limits, err = config.LowerLimits(highest, settings.Limits)
	if err != nil {
		return task{}, stalled.fail(v1alpha1.InvalidSpecReason, "spec.limits: %v; the controller's --limit raises that", err)
	}
	return task{
		Request: job.Request{Settings: settings, Seals: true, Artifact: &job.Artifact{Build: spec.Get("build")}},
		spec:    job.Spec{Fields: spec, Namespace: object.Namespace},
	}, nil
}
