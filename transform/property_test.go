package transform_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/stockflux"
	"github.com/flux-transform/flux-transform/transform"
)

// anyValue favours the pieces that mean something to YAML or to Flux.
func anyValue() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom(strings.Split(
		"\n|\n|\r\n|\r|\t| |  |#| #|: |:|- |-|---|...|'|\"|\\|\\n|$|$$|${V}|{|}|[|]|,|?|*|&|!|%|@|`|>|<<|=|~|null|true|NO|y|"+
			"0|1|007|1.10|1e3|0x1F|_|.|.inf|2026-01-02|12:30|a|é|😀|\u0085|\u2028|\ufeff|\x00|\x7f|\u00a0|\U000F007B", "|")))
	return rapid.Map(rapid.SliceOfN(piece, 0, 5), func(pieces []string) string { return strings.Join(pieces, "") })
}

// styles are ways to write a scalar, and the text around the value that each gives.
var styles = []struct {
	text, before, after string
	fitsFlow            bool
}{
	{"${V}", "", "", true},
	{"é😀 ${V} z", "é😀 ", " z", true},
	{"é\n    ${V}\n    z", "é ", " z", true},
	{"'${V}'", "", "", true},
	{"'é''${V}\n    z'", "é'", " z", true},
	{`"${V}"`, "", "", true},
	{`"\u00e9\t${V}\n"`, "é\t", "\n", true},
	{"\"é\n    ${V}\\\n    z\"", "é ", "z", true},
	{"&anchor !!str ${V}", "", "", true},
	{"|-\n    ${V}", "", "", false},
	{"| # comment\n    ${V}\n", "", "\n", false},
	{"|+\n    é${V}\n", "é", "\n\n", false},
	{"|\n    é\n    ${V}\n    z", "é\n", "\nz\n", false},
	{"|2-\n    ${V}", "", "", false},
	{">-\n    ${V}", "", "", false},
	{">\n    é\n    ${V}", "é ", "\n", false},
}

// asDocumented returns what a value becomes, or false if one of Flux's workarounds may apply to it.
func asDocumented(value string) (string, bool) {
	if strings.Count(value, "\n") == 1 && strings.HasSuffix(value, "\n") {
		value = strings.TrimSuffix(strings.TrimSuffix(value, "\n"), "\r")
	}
	inMarks := len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1]
	return value, !inMarks && !strings.HasPrefix(value, "!!str ")
}

func TestAnyValueReadsBackAndNothingElseChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, style := anyValue().Draw(t, "value"), rapid.SampledFrom(styles).Draw(t, "style")
		want, ok := asDocumented(value)
		if !ok {
			t.Skip("a workaround")
		}
		head, tail := configMap+"  ü: 'x' # ${C}\n  k: ", "\n  # after\n  z: \"1\"\n"
		if style.fitsFlow && rapid.Bool().Draw(t, "flow") {
			head, tail = configMap+"  {ü: 'x', k: ", ", z: \"1\"} # after\n"
		}
		if rapid.Bool().Draw(t, "byte order mark") {
			head = "\ufeff" + head
		}
		lineEnds := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		head, tail = lineEnds.Replace(head), lineEnds.Replace(tail)

		output := render(t, with("V", value), head+lineEnds.Replace(style.text)+tail)
		if !strings.HasPrefix(output, head) || !strings.HasSuffix(output, tail) {
			t.Fatalf("bytes outside the scalar changed:\n%q", output)
		}
		// Unmarshal would turn a number into the string that the target wants.
		encoded, err := yaml.YAMLToJSONStrict([]byte(output))
		var object struct{ Data map[string]string }
		if err == nil {
			err = json.Unmarshal(encoded, &object)
		}
		want = style.before + want + style.after
		if err != nil || object.Data["k"] != want || len(object.Data) != 3 {
			t.Fatalf("%v: got %q, want %q, in\n%q", err, object.Data, want, output)
		}
	})
}

func TestNoValueAddsAKeyOrADocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := render(t, with("V", anyValue().Draw(t, "value")), custom+"  a: ${V}\n  b:\n  - ${V}\n  c: [${V}]\n  d: e\n")
		var object struct {
			APIVersion, Kind string
			Metadata         struct{ Name string }
			Spec             struct {
				A    json.RawMessage
				B, C []json.RawMessage
				D    string
			}
		}
		err := yaml.UnmarshalStrict([]byte(output), &object)
		if err != nil || len(object.Spec.B) != 1 || len(object.Spec.C) != 1 || object.Spec.D != "e" || strings.Count(output, "\n") != 10 {
			t.Fatalf("%v in:\n%s", err, output)
		}
	})
}

func TestAnyValueReadsBackFromThePatchOfAKustomization(t *testing.T) {
	patches := []string{
		"|\n      data:\n        k: ${V}\n        z: z\n",
		"|-\n      data: {k: '${V}', z: z}\n",
		"|\n      - op: add\n        path: /data\n        value:\n          z: z\n          k: \"${V}\"\n",
		`'[{"op": "add", "path": "/data", "value": {"k": "${V}", "z": "z"}}]'` + "\n",
		`"data:\n  k: ${V}\n  z: z"` + "\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		value, patch := anyValue().Draw(t, "value"), rapid.SampledFrom(patches).Draw(t, "patch")
		want, ok := asDocumented(value)
		if !ok {
			t.Skip("a workaround")
		}
		input := "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec:\n  patches:\n  - target: {kind: ConfigMap}\n    patch: " + patch
		output := render(t, with("V", value), strings.ReplaceAll(input, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")))
		var object struct {
			Spec struct{ Patches []struct{ Patch string } }
		}
		if err := yaml.Unmarshal([]byte(output), &object); err != nil {
			t.Fatalf("%v in\n%q", err, output)
		}
		// kustomize reads a patch that starts with a bracket as JSON.
		encoded, err := []byte(object.Spec.Patches[0].Patch), error(nil)
		if encoded[0] != '[' {
			encoded, err = yaml.YAMLToJSONStrict(encoded)
		}
		var merged struct{ Data, Value map[string]string }
		if err == nil {
			err = json.Unmarshal(bytes.Trim(encoded, "[]"), &merged)
		}
		if got := merged.Data["k"] + merged.Value["k"]; err != nil || got != want || len(merged.Data)+len(merged.Value) != 2 {
			t.Fatalf("%v: got %q, want %q, in\n%q", err, got, want, output)
		}
	})
}

func TestKeepSurvivesASecondPassByFlux(t *testing.T) {
	dollars := rapid.StringOfN(rapid.SampledFrom([]rune("${}a")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		a, b := dollars.Draw(t, "a"), dollars.Draw(t, "b")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"${A}", "${B}", "${LATER}", "$$", "{", "x"}), 1, 5).Draw(t, "text"), "")
		options := with("A", a, "B", b)
		options.Undefined = transform.UndefinedKeep
		var object struct{ Data struct{ K string } }
		if err := yaml.Unmarshal([]byte(render(t, options, configMap+"  k: x"+text)), &object); err != nil {
			t.Fatal(err)
		}
		got, err := stockflux.Substitute(object.Data.K, false, func(name string) (string, bool) { return "later", name == "LATER" })
		if want := `"x` + strings.NewReplacer("$$", "$", "${A}", a, "${B}", b, "${LATER}", "later").Replace(text) + `"`; got != want {
			t.Fatalf("%v: %q gives %s, want %s", err, object.Data.K, got, want)
		}
	})
}
