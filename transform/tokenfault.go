package transform

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// tokenFault reports a placeholder that has no value. Its offsets count from start in n's value.
func (x *expander) tokenFault(n *yamledit.Node, start int, token placeholder.Token, err error) {
	undefined, isUndefined := errors.AsType[*placeholder.UndefinedError](err)
	if isUndefined && x.reported[undefined.Name] {
		return
	}
	place := x.placeIn(n, start+token.Start)
	written := shortened(token.Text)
	required, isRequired := errors.AsType[*placeholder.RequiredError](err)
	switch {
	case isUndefined:
		x.reported[undefined.Name] = true
		x.fail(place, rules.Undefined, err.Error(), "") // The speller adds the fix.
		x.about(undefined.Name)
	case isRequired:
		x.fail(place, rules.Required, err.Error(), "")
		x.about(required.Name)
	case errors.Is(err, placeholder.ErrTooLarge):
		x.grown = x.limits.OutputBytes + 1
		x.outputTooLarge(place)
	case errors.Is(err, errBinary):
		x.fail(place, rules.WrongType, written+": "+err.Error(), "YAML holds only text: encode the value, say as base64")
	case errors.Is(err, errMalformed):
		fix := "if another program reads it, escape it as $" + written
		if rest := strings.TrimPrefix(token.Text, "${"+token.Name); strings.HasPrefix(rest, "-") {
			fix = fmt.Sprintf("a name has only letters, digits and _, and a default is written ${%s:%s; ", token.Name, shortened(rest)) + fix
		}
		x.fail(place, rules.Malformed, written+" is not a valid placeholder", "%s or %s", advice.Text(fix), advice.Pass("undefined", "keep"))
	default:
		x.fail(place, rules.Malformed, written+": "+err.Error(), "give the variable in it a whole number")
	}
}
