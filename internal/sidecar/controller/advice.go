package controller

import (
	"cmp"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
)

// specFields has the options whose field in a SourceTransform is not spec.NAME in camel case.
var specFields = map[string]string{
	"var": "spec.substitute", "limit": "the controller's --limit", "mirror": "spec.images.mirror",
	"skip-image": "spec.images.skipImage", "image-path": "spec.images.imagePath", "keep-host": "spec.images.keepHost",
	"allow-empty": "spec.allowEmpty",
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
	case term.Name == "allow-remote-bases":
		return "leave out spec.build, so that Flux fetches it"
	case term.Name == "fetch":
		return "put it into the chart, since the controller fetches nothing"
	case term.Name == "kube-version":
		return "choose a chart that works"
	case term.Name == "api-versions":
		return "install that first"
	case term.Name == "root":
		return "move it into the source"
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
