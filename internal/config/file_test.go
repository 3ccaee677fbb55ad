package config_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// load reads a text as conf/c.yaml.
func load(t *testing.T, text string) (*config.File, fault.List) {
	t.Helper()
	t.Chdir(testkit.WriteTree(t, "-- conf/c.yaml --\n"+text))
	return config.Load("conf/c.yaml")
}

func TestATargetStartsFromTheSharedSettings(t *testing.T) {
	file, faults := load(t, `
include: [a, b]
source: {one: x, two: x}
substitute: {V: 1.10}
images: {registry: m.test}
targets:
  - {name: own, path: app, output: out, include: c, source: {two: z}, substitute: {V: 2}, seal: false, images: {registry: ""}}
  - {name: plain, path: "-"}
`)
	if faults != nil {
		t.Fatal(faults)
	}
	own, plain := file.Targets[0], file.Targets[1]
	in := func(name string) string { return filepath.Join("conf", name) }
	for rule, holds := range map[string]bool{
		"a list is replaced":              slices.Equal(own.Include, []string{"c"}),
		"a map is merged":                 maps.Equal(own.Source, map[string]string{"one": in("x"), "two": in("z")}),
		"an empty string turns off":       own.Images.Registry == "" && plain.Images.Registry == "m.test",
		"the next target sees none of it": plain.Source["two"] == in("x") && len(plain.Include) == 2,
		"variables follow, as typed":      own.Layers[0].Inline["V"] == "1.10" && own.Layers[1].Inline["V"] == "2",
		"paths count from the file":       own.Path[0] == in("app") && plain.Path[0] == "-" && plain.Output == "",
		"seal: false is a choice":         own.SealIsSet && !plain.SealIsSet,
		"no output is an input":           slices.Equal(plain.Omit, []string{"conf/c.yaml", in("out")}),
	} {
		if !holds {
			t.Errorf("not so: %s", rule)
		}
	}
}

func TestAFaultOfTheFileHasItsPlaceAndFix(t *testing.T) {
	for text, want := range map[string]struct{ fault, fix string }{
		"version: 2\nunknown: 1":                   {"1:10: this release reads only version 1", "upgrade"},
		"keep-host: true":                          {`1:1: "keep-host" is not a setting`, "the settings here are"},
		"keepHost: true":                           {`1:1: "keepHost" is not a setting`, "move it under images:"},
		"vars_files: a":                            {`1:1: "vars_files" is not a setting`, "did you mean varsFile?"},
		"output:":                                  {"1:1: output has no value", "give it one"},
		"split: true\nsplit: false":                {"2:1: split is set twice", "remove one"},
		"split: maybe":                             {"1:8: the value must be true or false", ""},
		"path: {a: b}":                             {"1:7: the value must be a list", ""},
		"mode: paint":                              {`1:7: "paint" is not a mode`, "render build recursive"},
		"limits: {depth: 9x}":                      {`1:17: "9x" is not a positive number`, ""},
		"substitute: {a-b: c}":                     {`1:14: "a-b" is not a variable name`, ""},
		"path: a\n---\npath: b":                    {"3:1: the config file has a second document", "targets:"},
		"targets: [{name: a}]":                     {"1:11: a target needs a path", "add name:"},
		"path: a\ntargets: [{}]":                   {"2:11: a target needs a path, and a name", "add name:"},
		"path: a\ntargets: [{name: a}, {name: a}]": {"2:22: a target needs a path, and a name of its own", "add name:"},
	} {
		_, faults := load(t, text)
		if len(faults) != 1 || !strings.Contains(faults[0].Error(), want.fault) || !strings.Contains(faults[0].Fix, want.fix) {
			t.Errorf("%q: got %v, want %v", text, faults, want)
		}
	}
}

func TestWhichTargetsAreSelected(t *testing.T) {
	const two = "targets: [{name: a, path: x}, {name: b, path: x}]"
	for _, c := range []struct{ text, names, want string }{
		{two, "", "[a][b]"},
		{two, "b a b", "[a][b]"},
		{two, "b", "[b]"},
		{two, "a c", `there is no target "c"; the targets are a, b`},
		{"path: x", "", "[]"},
		{"path: x", "a", "there are no targets"},
		{"split: true", "", "there are no targets"},
	} {
		file, _ := load(t, c.text)
		jobs, err := file.Select(strings.Fields(c.names))
		var got strings.Builder
		for _, settings := range jobs {
			got.WriteString("[" + settings.Name + "]")
		}
		if err == nil && got.String() != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q of %s: got %s and %v", c.names, c.text, &got, err)
		}
	}
}

func TestWhatASpecMaySet(t *testing.T) {
	for spec, want := range map[string]string{
		"{sourceRef: {kind: Bucket}, suspend: true, include: [a]}": "",
		"{build: {}, recursive: true, charts: true}":               "",
		"{recursive: true}":    "recursive needs build",
		"{charts: true}":       "charts needs build",
		"{varsFile: /etc/a}":   `"varsFile" is not a setting`,
		"{env: true}":          `"env" is not a setting`,
		"{output: a}":          `"output" is not a setting`,
		"{substitute: {1: a}}": `"1" is not a variable name`,
	} {
		_, faults := config.FromSpec(yamledit.FirstRoot(spec), "ns", nil, func(*yamledit.Node) transform.Place { return transform.Place{} })
		if (faults == nil) != (want == "") || faults != nil && faults[0].Message != want {
			t.Errorf("%s: got %v", spec, faults)
		}
	}
}

func TestAFunctionsConfigMapNamesNoFile(t *testing.T) {
	object := yamledit.FirstRoot("{apiVersion: v1, kind: ConfigMap, data: {registry: m.test, schema: a, env: b, output: c}}")
	settings, faults := config.FromFunctionConfig("in", object)
	inline := map[string]string{}
	for _, layer := range settings.Layers {
		maps.Copy(inline, layer.Inline)
	}
	if faults != nil || settings.Images.Registry != "m.test" || !maps.Equal(inline, map[string]string{"schema": "a", "env": "b", "output": "c"}) {
		t.Errorf("got %v and %+v", faults, settings)
	}
}

func TestWhatCanBeAccepted(t *testing.T) {
	var all fault.List
	all.Warn(transform.Place{}, rules.ImageLeft, "an accepted warning", "")
	all.Error(transform.Place{}, rules.Undefined, "a finding", "")
	all.Error(transform.Place{}, rules.Undefined, "an error", "")
	all.Warn(transform.Place{}, rules.Skipped, "a gap", "")
	settings := config.Settings{StrictCoverage: true, Content: config.Content{Ignore: []string{rules.ImageLeft, rules.Undefined}}}
	got := settings.Judge(all, func(d transform.Diagnostic) bool { return d.Message == "a finding" })
	if len(got) != 2 || got[0].Message != "an error" || got[1].Severity != transform.SeverityError {
		t.Errorf("got %v", got)
	}
}
