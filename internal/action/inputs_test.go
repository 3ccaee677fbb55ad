package action

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestActionYAMLAgreesWithTheCode(t *testing.T) {
	var manifest struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	data, err := os.ReadFile("../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(data, &manifest)
	}
	if err != nil {
		t.Fatal(err)
	}

	wanted := map[string]string{}
	unset, _ := readInputs(func(name string) string {
		wanted["INPUT_"+strings.ToUpper(name)] = "${{ inputs." + name + " }}"
		if _, ok := manifest.Inputs[name]; !ok {
			t.Errorf("action.yml lacks the input %s", name)
		}
		return ""
	})
	mapped := manifest.Runs.Steps[len(manifest.Runs.Steps)-1].Env
	unset.token = mapped[jobTokenName] // The job's token stands in for an unset one.
	if mapped[matrixName] != "${{ toJSON(matrix) }}" {
		t.Errorf("action.yml gives %q for the matrix", mapped[matrixName])
	}
	maps.DeleteFunc(mapped, func(name, _ string) bool { return !strings.HasPrefix(name, "INPUT_") })
	if !maps.Equal(mapped, wanted) || len(manifest.Inputs) != len(wanted) {
		t.Errorf("action.yml has %d inputs and maps %q\nthe code reads %q", len(manifest.Inputs), mapped, wanted)
	}
	if defaults, err := readInputs(func(name string) string { return manifest.Inputs[name].Default }); err != nil || !reflect.DeepEqual(defaults, unset) {
		t.Errorf("the defaults of action.yml are %+v (%v)\nthose of the code are %+v", defaults, err, unset)
	}

	if got, want := slices.Sorted(maps.Keys(manifest.Outputs)), slices.Sorted(maps.Keys(new(run).outputs(nil))); !slices.Equal(got, want) {
		t.Errorf("action.yml has the outputs %q, and the code %q", got, want)
	}
	for name, output := range manifest.Outputs {
		if output.Value != "${{ steps.run.outputs."+name+" }}" {
			t.Errorf("the output %s is %s", name, output.Value)
		}
	}
	for _, step := range manifest.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression would become code in %s", step.Run)
		}
	}
}
