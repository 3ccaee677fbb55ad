package transform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/stockflux"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// assignUntyped decides where no schema does: quotes make a string, and
// without them the result is what Flux gives, unless that loses something.
func (t *typist) assignUntyped(n *yamledit.Node, e expansion, isQuoted bool) (rule string) {
	if e.embedded {
		n.Patch(e.edits)
		return ruleText
	}
	rule = ruleUnquoted
	if isQuoted {
		rule = ruleQuoted
	}
	if e.isDecoded || yamledit.PlainSafe(e.text, false) {
		n.Patch(e.edits)
		return rule
	}
	if canonical, ok := losslessScalar(e.text); ok && !isQuoted {
		n.SetLiteral(canonical)
		return rule
	}

	fromFlux, err := stockflux.Substitute(n.Value, n.Parent().Is(yamledit.Sequence), func(name string) (string, bool) {
		return t.variables[name].Value, true
	})
	if value := t.losslessCollection(e, fromFlux); value != nil && !isQuoted {
		n.SetCollection(value)
	} else {
		n.Patch(e.edits)
	}
	if ours, _ := stockflux.Canonical(n.String()); ours != fromFlux && !e.mayDiffer {
		t.warnDiffers(n, e, fromFlux, err != nil, isQuoted)
	}
	return rule
}

// assignByChart lets a chart decide the type of a Helm value that all else leaves open. It returns the rule, or "" if it does not.
func (t *typist) assignByChart(n *yamledit.Node, e expansion, kind schema.Kind, isQuoted bool) (rule string) {
	if t.decide == nil || isQuoted || n.IsKey() || n.Tag() != "" || kind != schema.Unknown && kind != schema.IntOrString {
		return ""
	}
	read := yamledit.Read(e.text)
	if e.text == "" || read.Type == yamledit.String || !json.Valid([]byte(read.Canonical)) {
		return ""
	}
	value, isValue := asHelmValue(n)
	if !isValue {
		return ""
	}
	value.Text, value.SwitchesOff = e.text, (read.Type == yamledit.Null || read.Canonical == "false") && strings.Contains(n.Value, e.text)
	_, value.IsTyped = losslessScalar(e.text)
	value.IsTyped = value.IsTyped && (kind == schema.Unknown || read.Type == yamledit.Int)

	verdict := t.decide(value)
	switch {
	case verdict == hooks.Undecided:
		return ""
	case verdict == hooks.StringThatSwitchesOn:
		t.warn(t.place(n), rules.Differs, "the chart wants a string and gets that text, where with Flux it would take the value for unset",
			"to unset it, make the value empty; to keep the text, quote the placeholder")
		n.Patch(e.edits)
	case verdict.IsString():
		t.warnOfNull(n, e, false)
		n.Patch(e.edits)
	default:
		n.SetLiteral(read.Canonical)
	}
	if verdict >= hooks.StringByRender {
		return ruleChartRender
	}
	return ruleChartDefault
}

// asHelmValue returns where n stands among the values of a release, or false if it is none of them.
func asHelmValue(n *yamledit.Node) (hooks.OpenValue, bool) {
	steps, text := kube.StepsInObject(n), n.Root().Enclosing()
	if text != nil && !kube.IsPatchText(text) {
		return hooks.OpenValue{Key: text.Key().Text(), Path: steps}, true
	}
	for i := range len(steps) - 2 {
		if steps[i] != "spec" || steps[i+1] != "values" {
			continue
		}
		value := hooks.OpenValue{Path: steps[i+2:], IsPassedOn: i > 0 || text != nil}
		if value.IsPassedOn {
			release, _ := n.Root().Follow(steps[:i])
			value.Key, value.Release = n.Path(nil), cmp.Or(text.Parent().Get("target"), release.Get("metadata")).Get("name").Text()
		}
		return value, true
	}
	return hooks.OpenValue{}, false
}

// losslessScalar types text only if the typed value prints back as the same text.
func losslessScalar(text string) (canonical string, ok bool) {
	if text == "" {
		return "null", true
	}
	read := yamledit.Read(text)
	// Kubernetes would round an integer beyond 64 bits.
	isHugeInteger := read.Type == yamledit.Float && !strings.ContainsAny(text, ".e")
	return text, read.Canonical == text && !isHugeInteger
}

// losslessCollection returns the list or map that Flux gives, if it is all that the value says.
func (t *typist) losslessCollection(e expansion, fromFlux string) *yamledit.Node {
	text := strings.TrimSpace(e.text)
	if !e.whole || !strings.HasPrefix(fromFlux, "[") && !strings.HasPrefix(fromFlux, "{") || strings.ContainsAny(text[:min(1, len(text))], "&!") {
		return nil
	}
	if meant, err := stockflux.Canonical(text); err != nil || meant != fromFlux && !e.mayDiffer {
		return nil
	}
	value := t.parseCollection(text)
	if value == nil || strings.Count(value.String(), "#") < strings.Count(text, "#") || !typeLeaves(value, nil) {
		return nil
	}
	return value
}

func (t *typist) warnDiffers(n *yamledit.Node, e expansion, fromFlux string, fluxFails, isQuoted bool) {
	result := "the result stays the string " + shown(e.text, false)
	if n.Kind != yamledit.Scalar {
		result = "the result is " + shortened(n.String())
	}
	flux := "gives " + shortened(fromFlux)
	if t.hides(e) {
		result, flux = "the secret value keeps its exact text", "gives something else"
	}
	if fluxFails {
		flux = "fails"
	}

	fix := "tag the placeholder !!str to confirm the string"
	switch {
	case n.Kind != yamledit.Scalar:
		fix = "inside the value, quote what is a string, and write numbers and booleans as JSON does"
	case fluxFails || strings.HasPrefix(fromFlux, `"`):
	case isQuoted:
		fix += ", or drop its quotes for a typed value"
	default:
		fix += ", or !!int, !!float or !!bool for a typed value"
	}
	t.warn(t.place(n), rules.Differs, fmt.Sprintf("%s, where Flux %s", result, flux), fix)
}

// decodeWorkaround undoes the quotes or the !!str that people put into values
// to get a string past Flux. It reports whether e now holds the decoded text.
func (t *typist) decodeWorkaround(n *yamledit.Node, e *expansion, isQuoted bool) bool {
	// Only a value can bring quotation marks that count. The author's own are text, to Flux as well.
	if e.unfinished || !e.opensWithValue || strings.ContainsAny(e.text, "\r\n") {
		return false
	}
	rest, tagged := strings.CutPrefix(e.text, "!!str ")
	if tagged {
		rest = strings.TrimSpace(rest)
	}
	decoded, hasMarks := yamledit.Unquote(rest)
	switch {
	case hasMarks && !tagged && isQuoted && e.isOneValue:
		t.warn(t.place(n), rules.Differs, "the quotation marks in the variable's value are kept, where Flux drops them",
			"if they are no part of the value, remove them from the variable, or remove the quotes around the placeholder")
		e.mayDiffer = true
		return false
	case hasMarks:
		e.text = decoded
	case tagged:
		e.text = rest
	default:
		return false
	}
	return true
}
