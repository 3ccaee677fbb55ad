// Package typing decides, by a chart's defaults and by its render, which substituted values
// are strings and which are numbers or booleans. It is for workers.
package typing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Value is an open value of a release.
type Value struct {
	hooks.OpenValue
	// Origin is helm.FromSpec, or the index of an entry of valuesFrom.
	Origin int
}

// typed returns the value as Helm reads it without quotes.
func (v Value) typed() (value any) {
	_ = json.Unmarshal([]byte(yamledit.Read(v.Text).Canonical), &value) // An open value is a number, a boolean or null.
	return value
}

// Decide returns a verdict for each value.
func Decide(renderer *helm.Renderer, values []Value) []hooks.Verdict {
	verdicts, asString := byFlaws(renderer, values)
	chosen := withTypes(renderer, values, asString)
	// A template takes false, 0 and null for off, and their strings for on. That may even seem to mend a flaw.
	for i, v := range values {
		if off := v.typed(); !verdicts[i].IsString() || off != nil && off != false && off != 0.0 {
			continue
		}
		render := func(value any) string { return textOf(chosen.With(v.Origin, v.Path, value)) }
		asText, asEmpty := render(v.Text), render("")
		switch {
		case asText == asEmpty:
		case byDefault(v, renderer.Default(v.Path)) == hooks.TypedByDefault, asText == render("other"): // It is a switch, and no text.
			others := Decide(renderer.With(v.Origin, v.Path, v.typed()), slices.Concat(values[:i], values[i+1:]))
			return slices.Insert(others, i, hooks.TypedByRender)
		case render(v.typed()) == asEmpty && (asEmpty != "" || renderer.LacksValues()):
			verdicts[i] = hooks.StringThatSwitchesOn
		}
	}
	return verdicts
}

// textOf returns the whole render, or "" if that fails.
func textOf(renderer *helm.Renderer) string {
	manifests, err := renderer.Render(helm.Variant{})
	if err != nil {
		return ""
	}
	return fmt.Sprint(manifests)
}

// withTypes returns a renderer in which each value is a string or has its type.
func withTypes(renderer *helm.Renderer, values []Value, asString []bool) *helm.Renderer {
	for i, v := range values {
		value := v.typed()
		if asString[i] {
			value = v.Text
		}
		renderer = renderer.With(v.Origin, v.Path, value)
	}
	return renderer
}

// byFlaws renders once if the chart's defaults settle all values, and else once more for each, until the render has no flaw.
func byFlaws(renderer *helm.Renderer, values []Value) ([]hooks.Verdict, []bool) {
	verdicts, asString := make([]hooks.Verdict, len(values)), make([]bool, len(values))
	for i, v := range values {
		verdicts[i] = byDefault(v, renderer.Default(v.Path))
		asString[i] = verdicts[i].IsString() || verdicts[i] == hooks.Undecided && !v.IsTyped
	}
	preferred := slices.Clone(asString)
	least := countFlaws(renderer, values, asString)
	if least.needString > 0 { // It may take several strings to mend one flaw.
		all := slices.Repeat([]bool{true}, len(values))
		if other := countFlaws(renderer, values, all); other.needString < least.needString {
			asString, least = all, other
		}
	}
	for i := range values {
		isPreferred := asString[i] == preferred[i]
		if isPreferred && (asString[i] && least.needType == 0 || !asString[i] && least.needString == 0) {
			continue
		}
		asString[i] = !asString[i]
		other := countFlaws(renderer, values, asString)
		if order := other.compare(least); order < 0 || order == 0 && !isPreferred {
			least = other
		} else {
			asString[i] = !asString[i]
		}
		switch {
		case asString[i] == preferred[i]:
		case asString[i]:
			verdicts[i] = hooks.StringByRender
		default:
			verdicts[i] = hooks.TypedByRender
		}
	}
	return verdicts, asString
}

// byDefault returns the verdict that follows from the chart's own value. A number such as 1.10 is not typed by it, since charts write versions as numbers too.
func byDefault(v Value, own any) hooks.Verdict {
	switch own.(type) {
	case string:
		if !v.SwitchesOff {
			return hooks.StringByDefault
		}
	case bool:
		if yamledit.Read(v.Text).Type == yamledit.Bool {
			return hooks.TypedByDefault
		}
	case float64, int64:
		if v.IsTyped {
			return hooks.TypedByDefault
		}
	}
	return hooks.Undecided
}

// flaws counts what is wrong with a render, by what may mend it.
type flaws struct{ needString, needType int }

// failure is for values that the chart does not take.
var failure = flaws{math.MaxInt, math.MaxInt}

// compare puts first the render that has fewer strings out of place, so that what must be a number stays one.
func (f flaws) compare(other flaws) int {
	return cmp.Or(cmp.Compare(f.needType, other.needType), cmp.Compare(f.needString, other.needString))
}

// countFlaws renders, and counts the fields in which a value has the wrong type, and the numbers that are printed in other digits.
// Other fields do not count, or else a false that switches one off would seem to mend it.
func countFlaws(renderer *helm.Renderer, values []Value, asString []bool) flaws {
	misprints := []string{"error converting YAML to JSON"} // fromYaml puts this in place of a text that a misprint has broken.
	isGiven := map[string]bool{}
	for _, v := range values {
		// A string's misprints count too, or else it would seem to mend those of another value with the same digits.
		if number, ok := v.typed().(float64); ok && v.IsTyped {
			misprints = append(misprints, misprintsOf(number, v.Text)...)
		}
		isGiven[yamledit.Read(v.Text).Canonical] = true
	}
	renderer = withTypes(renderer, values, asString)
	all, valuesErr := renderer.Values(nil)
	manifests, err := renderer.Render(helm.Variant{})
	if err != nil || valuesErr != nil {
		return failure
	}
	refused := len(renderer.Check(all)) << 20 // A refusal fails the release, so it outweighs all other flaws.
	found := flaws{refused, refused}
	for _, manifest := range manifests {
		root, err := manifest.Parse()
		if err != nil {
			return failure
		}
		for _, object := range kube.Objects(root) {
			found.needString += countMisprints(object, misprints)
			for _, n := range Misfits(object) {
				switch {
				case !isGiven[yamledit.Read(n.Value).Canonical]:
				case n.IsString():
					found.needType++
				default:
					found.needString++
				}
			}
		}
	}
	return found
}

// misprintsOf returns the other ways in which a template may print a number. Helm reads each as a float64.
func misprintsOf(number float64, text string) []string {
	printed := []string{fmt.Sprint(number), strconv.FormatFloat(number, 'f', -1, 64), fmt.Sprintf("(float64=%v)", number)}
	if math.Abs(number) > 1<<53 {
		printed = append(printed, strconv.FormatFloat(number, 'f', 0, 64))
	}
	return slices.DeleteFunc(printed, func(other string) bool { return other == text })
}

func countMisprints(object *yamledit.Node, misprints []string) (count int) {
	var texts strings.Builder
	for n := range object.Scalars() {
		if n.IsString() || !strings.Contains(n.Value, "e") { // The number 1e+06 is as good as 1000000.
			texts.WriteString(n.Value + "\n")
		}
	}
	for entry := range kube.Data(object) {
		texts.WriteString(entry.Value + "\n")
	}
	for _, misprint := range misprints {
		count += strings.Count(texts.String(), misprint)
	}
	return count
}

// Misfits returns the scalars of an object that are numbers or booleans where Kubernetes wants a string, or the reverse.
func Misfits(object *yamledit.Node) []*yamledit.Node {
	t := kube.TypeOf(object)
	return misfitsIn(object, schema.Lookup(t.APIVersion, t.Kind))
}

func misfitsIn(n *yamledit.Node, typ *schema.Type) (misfits []*yamledit.Node) {
	if typ == nil || n.IsNull() {
		return nil
	}
	for _, item := range n.Items() {
		misfits = append(misfits, misfitsIn(item, typ.Elem())...)
	}
	for key, value := range n.Entries() {
		misfits = append(misfits, misfitsIn(value, typ.Field(key.Value))...)
	}
	if n.Kind != yamledit.Scalar {
		return misfits
	}
	isString, fits := n.IsString(), true
	switch typ.Kind() {
	case schema.String, schema.Base64:
		fits = isString
	case schema.Integer, schema.Number, schema.Boolean:
		fits = !isString
	case schema.IntOrString: // A string is a name or a percentage, and never bare digits. Only a quantity may be either.
		fits = !isString || yamledit.Read(n.Value).Type != yamledit.Int || !portOrCount.MatchString(n.Key().Text())
	}
	if fits {
		return nil
	}
	return []*yamledit.Node{n}
}

var portOrCount = regexp.MustCompile(`[pP]ort$|^(minAvailable|maxUnavailable|maxSurge)$`)
