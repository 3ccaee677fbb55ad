package postbuild

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/typing"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// InTemplates reports the placeholders that the API server would refuse in the objects of a ResourceSet, which nothing substitutes
// afterwards.
func InTemplates(unit *walk.Unit) (findings fault.List) {
	if unit.Made.Objects == 0 || unit.Made.Secret || unit.Object.IsPending() {
		return nil
	}
	for _, object := range yamledit.Roots(string(unit.Made.Data), yamledit.NoLimits()) {
		for _, n := range refusedPlaceholders(object, nil) {
			findings.Error(unit.Object.Place(), rules.NotSubstituted,
				fmt.Sprintf("the ResourceSet makes %s with a placeholder in %s, and the field cannot hold that", kube.Name(object), n.Path(nil)),
				"use an input, or give the Kustomization that applies the ResourceSet a postBuild")
		}
	}
	return findings
}

var exponent = regexp.MustCompile(`-?\d(\.\d+)?e\+\d\d`)

// InRender reports what the API server would refuse in the objects of a chart, and misprinted numbers, at the value that each comes from.
// A message has neither an object's name nor a value, since a Secret may have given them.
func InRender(unit *walk.Unit) (findings fault.List) {
	if unit.Release == nil {
		return nil
	}
	// What is not in Git may substitute: the source of some variables, or what applies the starting folder.
	parent := unit.Parent
	isFinal := !unit.Release.KeepsVariables && (parent.Variables.Substitutes || parent.Object != nil && !parent.Variables.IsPartial())
	for _, rendered := range unit.Release.Objects {
		object := yamledit.FirstRoot(rendered.Text)
		if strings.Contains(rendered.Hook, "test") {
			continue
		}
		where := func(n *yamledit.Node) string { return fieldOfChart(unit, rendered, n) }
		for _, n := range refusedPlaceholders(object, nil) {
			place, isGiven := unit.Release.LocateValue(n, func(value string) bool { return strings.Contains(value, "${") && strings.Contains(n.Value, value) })
			if isGiven && isFinal {
				findings.Error(place, rules.NotSubstituted, "nothing substitutes this placeholder, and it reaches "+where(n)+", which cannot hold that",
					"give the Kustomization that applies this a postBuild with at least one variable, and do not escape the placeholder; or write the value in")
			}
		}
		findings = slices.Concat(findings, misprints(unit.Release, object, where), misfits(unit.Release, object, where))
	}
	return findings
}

// misprints reports each integer of the values that an object has as text with an exponent.
func misprints(release *chart.Result, object *yamledit.Node, where func(*yamledit.Node) string) (findings fault.List) {
	for n := range object.Scalars() {
		for _, printed := range exponent.FindAllString(n.Value, -1) {
			place, isGiven := release.LocateValue(n, func(value string) bool {
				number, err := strconv.ParseInt(value, 10, 64)
				return err == nil && fmt.Sprint(float64(number)) == printed
			})
			if isGiven && n.IsString() {
				findings.Error(place, rules.WrongType, "Helm reads this number as a float, and prints it with an exponent in "+where(n), "quote the value")
			}
		}
	}
	return findings
}

// misfits reports each field of an object that has the wrong type.
func misfits(release *chart.Result, object *yamledit.Node, where func(*yamledit.Node) string) (findings fault.List) {
	for _, n := range typing.Misfits(object) {
		place, isGiven := release.LocateValue(n, func(value string) bool { return value == n.Value })
		switch {
		case n.Steps()[0] == "metadata": // kustomize and Helm rewrite an object's own labels and annotations.
		case !n.IsString():
			findings.Error(place, rules.WrongType, where(n)+" needs a string, and gets a number or a boolean, so Helm cannot install it",
				"quote the value; if it has quotes already, the chart's template lacks `| quote`")
		case isGiven && !strings.Contains(n.Value, "${"):
			findings.Error(place, rules.WrongType, where(n)+" needs a number or a boolean, and gets a string, so Helm cannot install it", "write the value without quotes")
		}
	}
	return findings
}

// fieldOfChart names a field of a rendered object, without its path if a key on the way may be made from a secret.
func fieldOfChart(unit *walk.Unit, rendered chart.Object, n *yamledit.Node) string {
	field := n.Path(nil)
	if unit.HasUntracedSecret || rendered.IsUntraced || rendered.SecretKeys != nil {
		field = "a field"
	}
	return unit.Secrets.Redact(fmt.Sprintf("%s of a %s of the chart %s", field, kube.TypeOf(n.Root()).Kind, unit.Release.Chart))
}
