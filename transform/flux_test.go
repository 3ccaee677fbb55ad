package transform_test

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/transform"
)

// fails stands for an error where an object in JSON is expected.
const fails = "an error"

// byFlux is the oracle: Flux's own SubstituteVariables.
func byFlux(t failer, options transform.Options, input string) string {
	t.Helper()
	values := map[string]string{}
	for name, variable := range options.Variables {
		values[name] = variable.Value
	}
	kustomization := unstructured.Unstructured{}
	kustomization.SetKind("Kustomization")
	if err := unstructured.SetNestedStringMap(kustomization.Object, values, "spec", "postBuild", "substitute"); err != nil {
		t.Fatalf("%v", err)
	}
	object, err := provider.NewDefaultDepProvider().GetResourceFactory().FromBytes([]byte(input))
	if err != nil {
		return fails
	}
	object, err = fluxkustomize.SubstituteVariables(context.Background(), nil, kustomization, object,
		fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithStrict(options.Undefined != transform.UndefinedEmpty))
	if err != nil {
		return fails
	}
	encoded, err := object.MarshalJSON()
	if err != nil {
		return fails
	}
	return string(encoded)
}

func byUs(t failer, options transform.Options, input string) (string, *transform.Result) {
	t.Helper()
	result := run(t, options, input)
	if result.Err() != nil {
		return fails, result
	}
	encoded, err := yaml.YAMLToJSON(result.Files[0].Data)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(encoded), result
}

// expression draws from all of Flux's syntax but the rows of the table of differences.
func expression(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		name := rapid.SampledFrom([]string{"A", "B", "EMPTY", "UNSET"}).Draw(t, "name")
		if depth > 0 && rapid.IntRange(0, 4).Draw(t, "nest") == 0 {
			// Flux evaluates a default even when it is not used, so this one is.
			return "${" + rapid.SampledFrom([]string{"EMPTY:=", "UNSET:-x", "UNSET="}).Draw(t, "default") + expression(depth-1).Draw(t, "inner") + "}"
		}
		return "${" + strings.ReplaceAll(rapid.SampledFrom(strings.Fields(
			`@ @ @ #@ @^ @^^ @, @,, @:=d @:-d-e @=d @:= @:1 @:1:2 @:9:2 @:1:-1 @:0:0 @#a @#*. @##*. @##a* @%b @%.* @%%.* @%? `+
				`@#[ab] @/a/x @//a/x @//./ @/#a/x @/%b/x @//\//- @/a/${B} @%${B}`,
		)).Draw(t, "form"), "@", name) + "}"
	})
}

func TestSyntaxAgreesWithFlux(t *testing.T) {
	word := rapid.StringOfN(rapid.SampledFrom([]rune(`abB./-1$\`)), 0, 6, -1)
	piece := rapid.OneOf(expression(2), expression(2), rapid.SampledFrom([]string{"$$", "$${A}", "$A", "$(A)", `\\`, `\/`, "é", "-"}))
	rapid.Check(t, func(t *rapid.T) {
		options := with("A", word.Draw(t, "A"), "B", "b"+rapid.StringMatching(`[ab.]{0,2}`).Draw(t, "B"), "EMPTY", "")
		options.Undefined = rapid.SampledFrom([]transform.Undefined{transform.UndefinedError, transform.UndefinedEmpty}).Draw(t, "mode")
		text := "x" + strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(t, "text"), "")
		input := configMap + rapid.SampledFrom([]string{"  k: @\n", "  k: '@'\n", "  k: |\n    one\n    @\n", "  @: v\n"}).Draw(t, "place")
		input = strings.Replace(input, "@", text, 1)
		if got, _ := byUs(t, options, input); got != byFlux(t, options, input) {
			t.Fatalf("%s\nwe give   %s\nFlux gives %s", input, got, byFlux(t, options, input))
		}
	})
}

// Without a schema there is no other ground for a difference, so each must be announced.
func TestUntypedValuesAgreeWithFluxOrWarn(t *testing.T) {
	agreed, warned := 0, 0
	value := rapid.OneOf(anyValue(), rapid.SampledFrom([]string{"3", "-2.5", "true", "[a, 1]", "{a: b}", "a: b", `"03"`, "'a'", "!!str 1", "[no]"}))
	rapid.Check(t, func(t *rapid.T) {
		// Of a final CRLF, Flux drops only the LF, and then YAML mostly drops the CR.
		options := with("V", regexp.MustCompile(`\r+\n`).ReplaceAllString(value.Draw(t, "value"), "\n"))
		input := custom + rapid.SampledFrom([]string{"  k: ${V}\n", "  k: '${V}'\n", "  k:\n  - ${V}\n", "  k: ${V}0\n", "  k: a ${V}\n"}).Draw(t, "place")
		got, result := byUs(t, options, input)
		switch want := byFlux(t, options, input); {
		case got == want && len(result.Diagnostics) == 0:
			agreed++
		case got != want && rulesOf(result) == "differs-from-flux":
			warned++
		default:
			t.Fatalf("%s\nwe give   %s with %v\nFlux gives %s", input, got, result.Diagnostics, want)
		}
	})
	if agreed == 0 || warned == 0 {
		t.Errorf("%d inputs agreed and %d warned; the generator should reach both", agreed, warned)
	}
}

// TestDocumentedDifferences runs each row of the table through both programs.
func TestDocumentedDifferences(t *testing.T) {
	page, err := os.ReadFile("../docs/substitution.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## Differences from Flux")
	places := map[string]string{"data": configMap, "spec": deployment, "values": custom}
	rows := 0
	for line := range strings.Lines(table) {
		cells := strings.Split(line, "|")
		for i, cell := range cells {
			cells[i] = strings.Trim(strings.TrimSpace(cell), "`")
		}
		if len(cells) != 8 || places[cells[2]] == "" {
			continue
		}
		rows++
		options := with("V", strings.ReplaceAll(cells[4], `\n`, "\n"))
		input := places[cells[2]] + "  " + cells[3] + "\n"
		ours, _ := byUs(t, options, input)
		if got := []string{onlyField(t, byFlux(t, options, input)), onlyField(t, ours)}; !slices.Equal(got, cells[5:7]) {
			t.Errorf("%s: Flux and we give %q, the table says %q", cells[1], got, cells[5:7])
		}
	}
	if rows < 15 {
		t.Errorf("found only %d rows", rows)
	}
}

func onlyField(t *testing.T, object string) string {
	t.Helper()
	if object == fails {
		return fails
	}
	var fields struct{ Data, Spec map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(object), &fields); err != nil {
		t.Fatal(err)
	}
	for _, value := range fields.Data {
		return string(value)
	}
	for _, value := range fields.Spec {
		return string(value)
	}
	return ""
}
