package postbuild

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/stockflux"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// checkPlaceholders finds the placeholders that Flux cannot evaluate at all.
// Unlike the transform, it makes no exception for another program's.
func (l *linter) checkPlaceholders(n *yamledit.Node) {
	tokens, err := placeholder.Scan(n.Value, l.Options.Limits.WithDefaults().PlaceholderDepth)
	if err != nil {
		return // The transform reports the limit.
	}
	reported := map[string]bool{}
	for _, token := range tokens {
		if token.Kind == placeholder.Escape || reported[token.Text] {
			continue
		}
		reported[token.Text] = true

		undefined, isOutside := "", false
		err := stockflux.Check(token.Text, func(name string) (string, bool) {
			variable, defined := l.Variables.Values[name]
			if !defined && l.Variables.MayBeSet(name) {
				isOutside = true
				return "", true
			}
			if !defined {
				undefined = name
			}
			return variable.Value, defined || l.Options.Undefined == transform.UndefinedEmpty
		})
		if isOutside || err != nil {
			l.settled[n] = true
		}
		if err != nil {
			l.reportToken(n, token, undefined, errors.Is(err, stockflux.ErrSyntax))
		}
	}
}

func (l *linter) reportToken(n *yamledit.Node, token placeholder.Token, undefined string, isMalformed bool) {
	escape := fmt.Sprintf("write $%s, or annotate the object %s: %s", token.Text, kube.SubstituteKey, kube.Disabled)
	strict := fmt.Sprintf("variable %s is not defined%s: Flux 2.9 and later fail on it, and earlier versions put nothing in its place", undefined, l.context())
	switch {
	case isMalformed && token.Kind == placeholder.Expression:
		l.report(n, token.Start, rules.FluxFails, "Flux cannot parse "+token.Text+", and fails", "avoid this form, or render with flux-transform")
	case isMalformed:
		l.report(n, token.Start, rules.Unescaped, "Flux cannot parse "+token.Text+", and fails", "if it is another program's, "+escape)
	case isScript(n, token.Text):
		l.report(n, token.Start, rules.Unescaped, strict, "it looks like another program's; if so, "+escape)
	default:
		l.report(n, token.Start, rules.Undefined, strict, "define it in postBuild, or give it a default; if it is another program's, "+escape)
	}
}

// context names the Kustomization, since a shared file may be right for others.
func (l *linter) context() string {
	if l.Folder == "" {
		return ""
	}
	return " for " + l.Folder
}

var commandKeys = []string{"command", "args", "script"}

// isScript reports whether a placeholder of a scalar stands in what looks like another program's text.
func isScript(n *yamledit.Node, token string) bool {
	if n.Key().Text() == "patch" && kube.TypeOf(n.Root()).IsFlux() { // It is YAML, so what counts is where it stands in that.
		patch := cmp.Or(yamledit.Roots(n.Value, yamledit.DefaultLimits())...)
		return slices.ContainsFunc(slices.Collect(patch.Scalars()), func(inner *yamledit.Node) bool {
			return inner.Parent() != nil && strings.Contains(inner.Value, token) && isScript(inner, token)
		})
	}
	return strings.Contains(strings.TrimSpace(n.Value), "\n") ||
		slices.Contains(commandKeys, n.Key().Text()) || slices.Contains(commandKeys, n.Parent().Key().Text())
}

// checkEncoded finds variables in a Secret's data, where a secretGenerator has encoded them before Flux looks.
func (l *linter) checkEncoded(object *yamledit.Node) {
	if !kube.TypeOf(object).IsCore("Secret") {
		return
	}
	for entry := range kube.Data(object) {
		if !entry.Valid || entry.Key.Parent() != object.Get("data") {
			continue
		}
		for _, token := range placeholder.All(entry.Value) {
			// An unknown name within a longer text may be for the program that reads the Secret.
			if token.Kind != placeholder.Expression || !l.Variables.IsSet(token.Name) && token.Text != entry.Value {
				continue
			}
			place, found := l.Built.Search(entry.Key.Value+"=", token.Text)
			if written := entry.Key.Beside(); !found || l.Built.IsWritten(written) {
				place = l.Built.Locate(written, kustomize.WholeNode)
			}
			place.Object, place.Field = kube.Name(object), entry.Key.Path(nil)
			l.findings.Error(place, rules.Hidden,
				fmt.Sprintf("Flux leaves ${%s} as it is, since it is encoded as base64 by the time that Flux substitutes; meant is the variable's value", token.Name),
				"write the Secret as a manifest, with the placeholder under stringData")
		}
	}
}

// checkUnsubstituted reports the placeholders that the API server would refuse, in an object that Flux applies as it is. Others
// may be for another program.
func (l *linter) checkUnsubstituted(object *yamledit.Node, why, fix string) {
	for _, n := range refusedPlaceholders(object, l.Options.Schemas) {
		l.report(n, kustomize.WholeNode, rules.NotSubstituted, why+", so Flux applies the placeholder as it is, and the field cannot hold that", fix)
	}
}

// InKustomization reports what is wrong with the variables in a unit's own Kustomization, whoever has made that.
func InKustomization(unit *walk.Unit) (findings fault.List) {
	k := unit.Object
	if k == nil || !unit.IsKustomization() {
		return nil
	}
	for name, value := range k.Spec("postBuild", "substitute").Entries() {
		if !value.IsNull() && !value.IsString() && (unit.Parent == nil || !unit.Parent.IsRelease()) { // InRender reports a chart's.
			findings.Error(k.Place(name), rules.WrongType, "the value of the variable "+name.Value+" is no string, so the API server refuses the Kustomization", "put the value in quotes")
		}
	}
	for field, value := range k.Spec().Entries() {
		if k.IsPending() || field.Value == "postBuild" || slices.Contains(kustomize.Fields(), field.Value) {
			continue
		}
		for n := range value.Scalars() {
			// Another name may be for another program, or for what applies the starting folder.
			if name := placeholder.FirstUse(n.Value, unit.Variables.IsSet); name != "" {
				findings.Error(k.Place(n), rules.NotSubstituted,
					fmt.Sprintf("Flux leaves ${%s} as it is in spec.%s, since a postBuild substitutes only in what the Kustomization builds", name, field.Value),
					"write the value in, or define the variable for the Kustomization that applies this one, and do not escape it")
			}
		}
	}
	return findings
}
