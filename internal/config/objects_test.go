package config_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestWhatASpecMeans(t *testing.T) {
	const valuesFrom = "valuesFrom: [{name: a, sourcePath: $.a, sourceRef: {kind: Service, name: a"
	for spec, want := range map[string]func(config.Settings) bool{
		"{}":                                 func(s config.Settings) bool { return !s.Builds() && !s.SealIsSet && !s.NamesVariables() },
		"build: {}":                          config.Settings.Builds,
		"build: null":                        func(s config.Settings) bool { return !s.Builds() },
		"seal: false":                        func(s config.Settings) bool { return s.SealIsSet && !s.Seal },
		"substitute: {A: 1.10}":              func(s config.Settings) bool { return s.Layers[0].Inline["A"] == "1.10" },
		valuesFrom + "}}]":                   func(s config.Settings) bool { return s.ValuesFrom[0].SourceRef.Namespace == "own" },
		valuesFrom + ", namespace: other}}]": func(s config.Settings) bool { return s.ValuesFrom[0].SourceRef.Namespace == "other" },
	} {
		got, faults := config.FromSpec(yamledit.FirstRoot(spec), "own", nil, func(*yamledit.Node) transform.Place { return transform.Place{} })
		if faults != nil || !want(got) {
			t.Errorf("%s: got %v and %+v", spec, faults, got)
		}
	}
}

func TestWhatAFunctionConfigMayHold(t *testing.T) {
	for object, want := range map[string]string{
		"": "",
		"{apiVersion: v1, kind: Secret, stringData: {A: b}}":     "no place for secrets",
		"{apiVersion: v1, kind: ConfigMap, data: {seal: maybe}}": `"maybe" is not true or false`,
		"{apiVersion: v1, kind: ConfigMap, data: {a-b: c}}":      `"a-b" is not a variable name`,
		"spec: {varsFile: a, schema: b, limits: {depth: 9}}":     "",
		"spec: {output: a}":            `"output" is not a setting`,
		"spec: {substitute: {a-b: c}}": `"a-b" is not a variable name`,
	} {
		_, faults := config.FromFunctionConfig("in", yamledit.FirstRoot(object))
		if (faults == nil) != (want == "") || faults != nil && !strings.Contains(faults[0].Message, want) {
			t.Errorf("%s: got %v, want %q", object, faults, want)
		}
	}
}

func TestAFunctionsArgumentsSetTheOptionsOfAStream(t *testing.T) {
	object := yamledit.FirstRoot("{apiVersion: v1, kind: ConfigMap, data: {seal: 'true', always: 'true', undefined: empty, repair-types: 'true'}}")
	s, faults := config.FromFunctionConfig("in", object)
	if faults != nil || !s.Seal || !s.Always || s.Undefined != transform.UndefinedEmpty || !s.RepairTypes {
		t.Errorf("got %v and %+v", faults, s)
	}
}
