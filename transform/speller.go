package transform

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
)

// maxSuggestions bounds the names of a run that are compared with every variable.
// Where more are undefined, the cause is a missing source and no typing mistake.
const maxSuggestions = 100

// speller words the fix for a variable without a value. It gets the
// diagnostics in the order of the input, so each run gives the same suggestions.
type speller struct {
	defined     []string
	suggestions map[string]advice.Term
}

func (s speller) advise(d Diagnostic) Diagnostic {
	switch name := d.Variable; d.Rule {
	case rules.Undefined:
		return d.advised("%sset it (%s), give it a default (${%[3]s:=…}), escape it ($${%[3]s}), or %s",
			s.suggestion(name), advice.Option("var", name+"=…"), advice.Text(name), advice.Pass("undefined", "keep"))
	case rules.Required:
		return d.advised("%sset it: %s", s.suggestion(name), advice.Option("var", name+"=…"))
	default:
		return d
	}
}

// suggestion names the defined variable that is nearest to name, if one is near.
func (s speller) suggestion(name string) advice.Term {
	if known, ok := s.suggestions[name]; ok || len(s.suggestions) == maxSuggestions {
		return known
	}
	suggestion, bestDistance := "", min(max(2, len(name)/3)+1, len(name))
	for _, candidate := range s.defined {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if strings.HasSuffix(candidate, "_"+name) {
			distance = 1
		}
		if candidate != name && distance < bestDistance {
			suggestion, bestDistance = "did you mean "+candidate+"? If not, ", distance
		}
	}
	s.suggestions[name] = advice.Text(suggestion)
	return s.suggestions[name]
}
