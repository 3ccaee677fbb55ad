package controller

import (
	"cmp"
	"strings"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/migrate"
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
	moves migrate.Moves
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

// specFields has the options whose field in a SourceTransform is not spec.NAME in camel case.
var specFields = map[string]string{
	"var": "spec.substitute", "limit": "the controller's --limit", "mirror": "spec.images.mirror",
	"skip-image": "spec.images.skipImage", "image-path": "spec.images.imagePath", "keep-host": "spec.images.keepHost",
	"allow-empty": "spec.allowEmpty",
}

// alternatives has what to do in place of each option that a SourceTransform lacks.
var alternatives = map[string]string{
	"allow-remote-bases": "leave out spec.build, so that Flux fetches it",
	"fetch":              "put it into the chart, since the controller fetches nothing",
	"kube-version":       "choose a chart that works",
	"api-versions":       "install that first",
	"root":               "move it into the source",
}

// inSpecTerms names options and commands for the author of a SourceTransform.
func inSpecTerms(term advice.Term) string {
	field := cmp.Or(specFields[term.Name], "spec."+term.Name)
	switch {
	case term == advice.Command("render", ""):
		return "a SourceTransform without spec.build"
	case term == advice.Command("build", "recursive"):
		return "a SourceTransform with spec.build for each path"
	case term == advice.Command("build", "allow-remote-bases"):
		return "a source that holds it"
	case term.Kind == advice.IsCommand:
		return "spec.build"
	case alternatives[term.Name] != "":
		return alternatives[term.Name]
	case term.Name == "limit":
		return field + " " + term.Value
	case term.Kind == advice.IsOption:
		return field
	case term.Value == "":
		return "set " + field
	default:
		return "set " + field + " to " + term.Value
	}
}
