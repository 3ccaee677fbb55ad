package postbuild

import (
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/placeholder"
)

// InKustomization reports what is wrong with the variables in a unit's own Kustomization, whoever has made that.
func InKustomization(unit *walk.Unit) (findings fault.List) {
	k := unit.Object
	if k == nil || !unit.IsKustomization() {
		return nil
	}
	for name, value := range k.Spec("postBuild", "substitute").Entries() {
		if !value.IsNull() && value.JSON()[0] != '"' && (unit.Parent == nil || !unit.Parent.IsRelease()) { // InRender reports a chart's.
			findings.Error(k.Place(name), rules.WrongType, "the value of the variable "+name.Value+" is no string, so the API server refuses the Kustomization", "put the value in quotes")
		}
	}
	for field, value := range k.Spec().Entries() {
		if k.IsPending() || field.Value == "postBuild" || slices.Contains(kustomize.Fields(), field.Value) {
			continue
		}
		for n := range value.Scalars() {
			tokens, _ := placeholder.Scan(n.Value, len(n.Value)) // It cannot be deeper than it is long.
			// Another name may be for another program, or for what applies the starting folder.
			i := slices.IndexFunc(tokens, func(token placeholder.Token) bool {
				_, isOwn := unit.Variables.Values[token.Name]
				return token.Kind == placeholder.Expression && (isOwn || unit.Variables.IsSetElsewhere(token.Name))
			})
			if i >= 0 {
				findings.Error(k.Place(n), rules.NotSubstituted,
					fmt.Sprintf("Flux leaves ${%s} as it is in spec.%s, since a postBuild substitutes only in what the Kustomization builds", tokens[i].Name, field.Value),
					"write the value in, or define the variable for the Kustomization that applies this one, and do not escape it")
			}
		}
	}
	return findings
}
