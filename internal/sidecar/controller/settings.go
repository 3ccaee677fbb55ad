package controller

import (
	"strings"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/transform"
)

// requestOf turns a spec into a job that lacks only its source's files and the cluster.
func requestOf(object *v1alpha1.SourceTransform, variables map[string]transform.Variable, highest transform.Limits) (job.Request, error) {
	spec, err := yamledit.FromStruct(object.Spec)
	if err != nil {
		return job.Request{}, err
	}
	settings, faults := config.FromSpec(spec, object.Namespace, variables, func(n *yamledit.Node) transform.Place {
		return transform.Place{File: strings.TrimSuffix("spec."+n.Path(nil), ".")}
	})
	if faults.Failed() {
		return job.Request{}, stalled.fail(v1alpha1.InvalidSpecReason, "%s", summary(faults.Errors()))
	}
	if settings.Limits, err = config.LowerLimits(highest, settings.Limits); err != nil {
		return job.Request{}, stalled.fail(v1alpha1.InvalidSpecReason, "spec.limits: %v; the controller's --limit raises that", err)
	}
	return job.Request{Settings: settings, Seals: true, Artifact: &job.Artifact{Build: spec.Get("build")}}, nil
}
