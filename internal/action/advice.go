package action

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
)

// inInputTerms names options and commands as the inputs of a workflow's step.
func inInputTerms(term advice.Term) string {
	switch {
	case term == advice.Command("build", "recursive"):
		return "`mode: recursive`"
	case term.Kind == advice.IsCommand && term.Value == "":
		return "`mode: " + term.Name + "`"
	case term.Kind == advice.IsCommand:
		return "`mode: " + term.Name + "` with the input " + term.Value
	case term.Kind == advice.IsOrder:
		return "set " + inInputTerms(advice.Option(term.Name, term.Value))
	case term.Name == "var":
		return inInputTerms(advice.Option("vars", term.Value))
	case term.Value == "", term.Name == "root":
		return strings.TrimSpace("the input " + term.Name + " " + term.Value)
	default:
		return "`" + term.Name + ": " + term.Value + "`"
	}
}
