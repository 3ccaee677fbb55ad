package transform

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// tokenFault reports a placeholder that has no value. Its offsets count from start in n's value.
func (s *scope) tokenFault(n *yamledit.Node, start int, token placeholder.Token, err error) {
	undefined, isUndefined := errors.AsType[*placeholder.UndefinedError](err)
	if isUndefined {
		if s.reported[undefined.Name] {
			return
		}
		if s.reported == nil {
			s.reported = map[string]bool{}
		}
		s.reported[undefined.Name] = true
	}

	place := s.placeAt(n, n.PositionAt(start+token.Start))
	written := shortened(token.Text)
	required, isRequired := errors.AsType[*placeholder.RequiredError](err)
	switch {
	case isUndefined:
		s.fail(place, rules.Undefined, err.Error(), "%sset it (%s), give it a default (${%[3]s:=…}), escape it ($${%[3]s}), or %s",
			advice.Text(s.suggestion(undefined.Name)), advice.Option("var", undefined.Name+"=…"), advice.Text(undefined.Name), advice.Pass("undefined", "keep"))
		s.about(undefined.Name)
	case isRequired:
		s.fail(place, rules.Required, err.Error(), "%sset it: %s", advice.Text(s.suggestion(required.Name)), advice.Option("var", required.Name+"=…"))
		s.about(required.Name)
	case errors.Is(err, placeholder.ErrTooLarge):
		s.grown = s.options.Limits.OutputBytes + 1
		s.outputTooLarge(place)
	case errors.Is(err, errBinary):
		s.fail(place, rules.WrongType, written+": "+err.Error(), "YAML holds only text: encode the value, say as base64")
	case errors.Is(err, errMalformed):
		fix := "if another program reads it, escape it as $" + written
		if rest := strings.TrimPrefix(token.Text, "${"+token.Name); strings.HasPrefix(rest, "-") {
			fix = fmt.Sprintf("a name has only letters, digits and _, and a default is written ${%s:%s; ", token.Name, shortened(rest)) + fix
		}
		s.fail(place, rules.Malformed, written+" is not a valid placeholder", "%s or %s", advice.Text(fix), advice.Pass("undefined", "keep"))
	default:
		s.fail(place, rules.Malformed, written+": "+err.Error(), "give the variable in it a whole number")
	}
}

// suggestion names the defined variable that is nearest to name, if one is near.
func (s *scope) suggestion(name string) string {
	// With so many undefined, a whole source is missing, and comparing each with every name would take long.
	const manyUndefined = 100
	if len(s.reported) > manyUndefined {
		return ""
	}
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, candidate := range s.names {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if strings.HasSuffix(candidate, "_"+name) {
			distance = 1
		}
		if candidate != name && distance < min(bestDistance, len(name)) {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "did you mean " + best + "? If not, "
}
