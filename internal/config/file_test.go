package config_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/vars"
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

func TestWhichWarningsAStrictRunFailsOn(t *testing.T) {
	for name, c := range map[string]struct {
		settings config.Settings
		want     []string
	}{
		"by default":      {config.Settings{}, nil},
		"strict coverage": {config.Settings{StrictCoverage: true}, []string{rules.Skipped}},
		"strict":          {config.Settings{Strict: true}, []string{rules.Skipped, rules.ImageLeft}},
		"one is accepted": {config.Settings{Strict: true, Content: config.Content{Ignore: []string{rules.Skipped}}}, []string{rules.ImageLeft}},
		"judged later":    {config.Settings{Strict: true, StrictCoverage: true, JudgedLater: true}, nil},
	} {
		var warnings fault.List
		for _, rule := range []string{rules.Skipped, rules.ImageLeft, rules.Config} {
			warnings.Warn(transform.Place{}, rule, "a warning", "")
		}
		var got []string
		for _, d := range c.settings.Judge(warnings, nil).Errors() {
			got = append(got, d.Rule)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWhatTheFileSets(t *testing.T) {
	absolute := t.TempDir()
	for text, want := range map[string]func(config.Settings) bool{
		"root: '" + absolute + "'":           func(s config.Settings) bool { return s.Root == absolute },
		"{relinkPath: a, include: b}":        func(s config.Settings) bool { return s.RelinkPath == "a" && s.Include[0] == "b" },
		"limits: {fileBytes: 1Gi, depth: 9}": func(s config.Settings) bool { return s.Limits.FileBytes == 1<<30 && s.Limits.Depth == 9 },
		"{env: true, envPrefix: A_}":         func(s config.Settings) bool { return slices.Contains(s.Layers[0].EnvPrefixes, "") },
		"{<<: {split: true}, split: false}":  func(s config.Settings) bool { return !s.Split },
		"substitute: {A: a, A: a}":           func(s config.Settings) bool { return len(s.Warnings) == 0 },
		"substitute: {A: a, A: b}":           func(s config.Settings) bool { return len(s.Warnings) == 1 && s.Layers[0].Inline["A"] == "a" },
		"{secretVarsFile: s, varsFile: v}": func(s config.Settings) bool {
			return slices.Equal(s.Layers[0].Files, []vars.File{{Path: filepath.Join("conf", "v")}, {Path: filepath.Join("conf", "s"), Secret: true}})
		},
	} {
		if file, faults := load(t, text); faults != nil || !want(file.Shared) {
			t.Errorf("%s: got %v and %+v", text, faults, file)
		}
	}
}

func TestValuesFromIsCheckedAtTheItem(t *testing.T) {
	const source = "sourceRef: {kind: Service, name: a}, sourcePath: $.a"
	for second, want := range map[string]string{
		"name: b, default: '', " + source: "",
		"name: a, " + source:              "a is listed twice",
		"name: b, value: x, " + source:    "value needs a pattern",
		"name: b":                         "needs a kind and a name",
	} {
		_, faults := load(t, "valuesFrom:\n- {name: a, "+source+"}\n- {"+second+"}\n")
		if (faults == nil) != (want == "") || faults != nil && (faults[0].Line != 3 || !strings.Contains(faults[0].Message, want)) {
			t.Errorf("%s: got %v, want %q", second, faults, want)
		}
	}
}
