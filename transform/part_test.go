package transform_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flux-transform/flux-transform/transform"
)

// A long stream is cut into parts, which must not show in its result.
func TestAStreamGivesWhatItsDocumentsGive(t *testing.T) {
	options := with("V", "1.10")
	options.Images.Registry = "mirror.example.com"
	documents := []string{
		"", "# Only a comment.\n", configMap + "  a: ${V}\n", custom + "  warns: ${V}\n", pod + "  containers: [{image: redis}]\n",
		configMap + "  a: ${V}" + strings.Repeat(" x", 3000) + "\n", configMap + "  a: ${V}" + strings.Repeat(" x", 9000) + "\n",
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nnamespace: ${V}\n",
	}
	alone := map[string]*transform.Result{}
	for _, document := range documents {
		alone[document] = run(t, options, "---\n"+document)
	}
	rapid.Check(t, func(t *rapid.T) {
		var input, output string
		var want transform.Result
		for _, document := range rapid.SliceOfN(rapid.SampledFrom(documents), 1, 8).Draw(t, "documents") {
			own, before := alone[document], strings.Count(input, "\n")
			input, output = input+"---\n"+document, output+string(own.Files[0].Data)
			for _, change := range own.Changes {
				change.Line += before
				want.Changes = append(want.Changes, change)
			}
			for _, d := range own.Diagnostics {
				d.Line += before
				want.Diagnostics = append(want.Diagnostics, d)
			}
		}
		got := run(t, options, input)
		if string(got.Files[0].Data) != output || !reflect.DeepEqual(got.Changes, want.Changes) || !reflect.DeepEqual(got.Diagnostics, want.Diagnostics) {
			t.Fatalf("got %.2000s\nwant %.2000s", fmt.Sprintf("%#v %#v", got.Changes, got.Diagnostics), fmt.Sprintf("%#v %#v", want.Changes, want.Diagnostics))
		}
	})
}

func TestOmitChangesOmitsNothingElse(t *testing.T) {
	const app = "-- app/a.yaml --\n" + configMap + "  a: ${V}\n  script: |\n    echo ${V}\n    echo $$HOME\n---\n" + pod + "  containers: [{image: redis}]\n"
	for wantRules, archive := range map[string]string{
		"": app,
		// These two faults are found from the changes.
		"variable-conflict": app + `-- ks.yaml --
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {postBuild: {substitute: {V: other}}}}
`,
		"shared-file": `-- kustomization.yaml --
configMapGenerator:
- {name: a, files: [run.sh]}
- {name: b, files: [run.sh], options: {annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}
-- run.sh --
echo ${V}
`,
	} {
		options := with("V", "1")
		options.Images.Registry = "mirror.example.com"
		want := runTree(t, options, archive)
		if len(want.Changes) == 0 || rulesOf(want) != wantRules {
			t.Fatalf("%d changes and the rules %q, want %q", len(want.Changes), rulesOf(want), wantRules)
		}
		options.OmitChanges, want.Changes = true, nil
		if got := runTree(t, options, archive); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}
