package report_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

// officialSchema reads the schema of OASIS from the source of go-sarif, whose
// own Validate would check its structs and not our bytes.
func officialSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Split(string(source), "`")[1]))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIF(t *testing.T) {
	found := report.Report{Diagnostics: slices.Concat(hostile.Diagnostics, []transform.Diagnostic{
		{Severity: transform.SeverityError, Rule: "config", Message: "[a](b)"},
		{Place: transform.Place{File: "./my apps/é#1%?.yaml"}, Severity: transform.SeverityWarning, Rule: "rule", Message: "m"},
	})}
	schema := officialSchema(t)
	for _, found := range []report.Report{{}, found} {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(write(t, "sarif", found, false)))
		if err == nil {
			err = schema.Validate(document)
		}
		if err != nil {
			t.Error(err)
		}
	}

	log, err := sarif.FromString(write(t, "sarif", found, false))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, result := range log.Runs[0].Results {
		at := result.Locations[0].PhysicalLocation
		got = append(got, fmt.Sprintln(*log.Runs[0].Tool.Driver.Rules[result.RuleIndex].ID, result.Level, *at.ArtifactLocation.URI, *at.Region.StartLine, *result.Message.Text))
	}
	want := []string{
		"rule error ./a,b:.yaml 12 100%\n::error::\ufffd[2J\nin: X/y z\nfix: mend it\n",
		"config error . 1 [a] (b)\n",
		"rule warning my%20apps/%C3%A9%231%25%3F.yaml 1 m\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
