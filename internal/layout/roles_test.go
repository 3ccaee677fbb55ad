package layout_test

import (
	"maps"
	"testing"

	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestAFileHasTheRoleOfTheFieldThatNamesIt(t *testing.T) {
	for kustomization, want := range map[string]layout.Role{
		"resources: [../f]":                                       layout.Resource,
		"resources: [f]":                                          layout.Other,
		"bases: [../f]":                                           layout.Resource,
		"Resources: [../f]":                                       layout.Resource,
		"{resources: [../g], Resources: [../f]}":                  layout.Other,
		"{Resources: [../g], resources: [../f]}":                  layout.Resource,
		"patches: [{path: ../f}]":                                 layout.Patch,
		"patchesJson6902: [{path: ../f}]":                         layout.Patch,
		"patchesStrategicMerge: [../f]":                           layout.Patch,
		"configMapGenerator: [{files: [../f]}]":                   layout.TextInput,
		"configMapGenerator: [{files: [key=../f]}]":               layout.TextInput,
		"configMapGenerator: [{envs: [../f]}]":                    layout.EnvInput,
		"configMapGenerator: [{env: ../f}]":                       layout.EnvInput,
		"secretGenerator: [{files: [../f]}]":                      layout.SecretInput,
		"secretGenerator: [{envs: [../f]}]":                       layout.SecretInput,
		"transformers: [../f]":                                    layout.Other,
		"{resources: [../f], secretGenerator: [{files: [../f]}]}": layout.Resource,
		"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, resources: [../f]}": layout.Other,
	} {
		l := layout.Read(map[string]string{"app/kustomization.yaml": kustomization, "f": ""}, yamledit.DefaultLimits())
		if got := l.Role("f"); got != want {
			t.Errorf("%s: got role %d, want %d", kustomization, got, want)
		}
	}
}

func TestAFileThatNothingNamesHasTheRoleOfItsNameAndPlace(t *testing.T) {
	want := map[string]layout.Role{
		"a.JSON":                             layout.Candidate,
		"a.txt":                              layout.Other,
		"a/kustomization.yml":                layout.Kustomization,
		"b/Kustomization":                    layout.Kustomization,
		"c/Kustomization.yaml":               layout.Candidate,
		"values.yaml":                        layout.Candidate,
		"templates/a.yaml":                   layout.Candidate,
		"chart/Chart.yaml":                   layout.Other,
		"chart/values-prod.yaml":             layout.Other,
		"chart/templates/deep/a.yaml":        layout.Other,
		"chart/templates/kustomization.yaml": layout.Other,
		"chart/release.yaml":                 layout.Candidate,
	}
	files := map[string]string{}
	for name := range want {
		files[name] = "{}"
	}
	l := layout.Read(files, yamledit.DefaultLimits())
	for name, role := range want {
		if got := l.Role(name); got != role {
			t.Errorf("%s: got role %d, want %d", name, got, role)
		}
	}
}

func TestAGeneratorsKeyIsTheFileNameUnlessGiven(t *testing.T) {
	got := map[string]string{}
	for _, input := range layout.GeneratorInputs("app/kustomization.yaml", yamledit.FirstRoot("{files: [conf/a.ini, key=../b.ini], envs: [c.env]}")) {
		got[input.Path] = input.Key
	}
	if want := map[string]string{"app/conf/a.ini": "a.ini", "b.ini": "key", "app/c.env": ""}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhichBuildsTakeInSomethingFetched(t *testing.T) {
	for kustomization, want := range map[string]bool{
		"resources: [https://h.test/a.yaml]": true,
		"resources: ['git@h.test:org/repo']": true,
		"resources: [github.com/org/repo]":   true,
		"components: [https://h.test/c]":     true,
		"helmCharts: [{name: a}]":            true,
		"resources: [fetches]":               true,
		"components: [fetches]":              true,
		"resources: [absent.yaml]":           false,
		"resources: [a@b.yaml]":              false,
		"resources: [github.com/org/copy]":   false,
		"resources: [.]":                     false,
	} {
		l := layout.Read(map[string]string{
			"kustomization.yaml":                     kustomization,
			"fetches/kustomization.yaml":             "resources: [https://h.test/a.yaml]",
			"a@b.yaml":                               configMap,
			"github.com/org/copy/kustomization.yaml": "resources: []",
		}, yamledit.DefaultLimits())
		if got := l.HasRemote("kustomization.yaml"); got != want {
			t.Errorf("%s: got %t", kustomization, got)
		}
	}
}
