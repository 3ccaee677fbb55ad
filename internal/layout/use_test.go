package layout_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// withOptOuts spells out the entries OPTOUT and NOMIRROR, and POINTER as the first one's key in a JSON pointer.
var withOptOuts = strings.NewReplacer(
	"OPTOUT", kube.SubstituteKey+": disabled", "NOMIRROR", kube.ImagesKey+": disabled", "POINTER", strings.ReplaceAll(kube.SubstituteKey, "/", "~1"),
).Replace

func TestHowAKustomizationOptsAnObjectOut(t *testing.T) {
	operation := func(fields string) string {
		return "patches: [{target: {name: c}, patch: '[{op: add, " + fields + "}]'}]"
	}
	merge := func(kind, name string) string {
		return "patchesStrategicMerge: ['{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + ", labels: {OPTOUT}}}']"
	}
	for fields, want := range map[string]kube.OptOut{
		"commonAnnotations: {NOMIRROR}":                                    kube.NoMirroring,
		"labels: [{pairs: {OPTOUT}}, {pairs: {NOMIRROR}}]":                 kube.NoSubstitution | kube.NoMirroring,
		"generatorOptions: {labels: {OPTOUT}}":                             0,
		operation("path: /metadata/annotations, value: {OPTOUT}"):          kube.NoSubstitution,
		operation("path: /metadata/labels/POINTER, value: disabled"):       kube.NoSubstitution,
		operation("path: /metadata/labels/POINTER, value: enabled"):        0,
		operation("path: /spec/template/metadata/labels, value: {OPTOUT}"): 0,
		merge("ConfigMap", "c"):                                            kube.NoSubstitution,
		merge("Secret", "c"):                                               0,
		merge("ConfigMap", "."):                                            0, // Only a target is a regular expression.
	} {
		l := layout.Read(map[string]string{"c.yaml": configMap, "kustomization.yaml": "resources: [c.yaml]\n" + withOptOuts(fields)}, yamledit.DefaultLimits())
		if use := l.Use(layout.Part{File: "c.yaml"}); use.Always != want || use.Sometimes != want {
			t.Errorf("%s: got %+v, want %d", fields, use, want)
		}
	}
}

func TestAGeneratorsInputHasTheOptOutsOfItsConfigMap(t *testing.T) {
	for _, c := range []struct {
		base, overlay string
		want          kube.OptOut
	}{
		{"", "name: g, behavior: merge", 0},
		{"generatorOptions: {annotations: {OPTOUT}}", "name: g, behavior: merge", kube.NoSubstitution},
		{"generatorOptions: {annotations: {OPTOUT}}", "name: g, behavior: replace", kube.NoSubstitution},
		{"namePrefix: p-\ncommonLabels: {OPTOUT}", "name: g, behavior: merge", kube.NoSubstitution},
		{"namePrefix: p-\ncommonLabels: {OPTOUT}", "name: g", 0},
		{"", "name: g, behavior: merge, options: {labels: {NOMIRROR}}", kube.NoMirroring},
	} {
		l := layout.Read(map[string]string{
			"base/kustomization.yaml": withOptOuts("configMapGenerator: [{name: g}]\n" + c.base),
			"kustomization.yaml":      withOptOuts("resources: [base]\nconfigMapGenerator: [{envs: [a.env], " + c.overlay + "}]"),
		}, yamledit.DefaultLimits())
		if got := l.Use(layout.Part{File: "a.env", Offset: layout.WholeFile}).Always; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestWhatAPatchIsAppliedTo(t *testing.T) {
	inTree, outside := layout.Part{File: "c.yaml"}, layout.Part{}
	for target, want := range map[string]struct {
		object layout.Part
		types  []kube.Type
	}{
		"{name: c}":                              {inTree, []kube.Type{{APIVersion: "v1", Kind: "ConfigMap"}}},
		"{group: batch, version: v1, kind: Job}": {outside, []kube.Type{{APIVersion: "batch/v1", Kind: "Job"}}},
		"{kind: '(Deployment|StatefulSet)'}":     {outside, []kube.Type{{Kind: "Deployment"}}},
		"{name: other}":                          {outside, nil},
	} {
		use := layout.Read(map[string]string{
			"c.yaml": configMap, "patch.yaml": "spec: {}\n",
			"kustomization.yaml": "resources: [c.yaml]\npatches: [{path: patch.yaml, target: " + target + "}]",
		}, yamledit.DefaultLimits()).Use(layout.Part{File: "patch.yaml"})
		if !slices.Equal(use.Targets, want.types) || !maps.Equal(use.Objects, map[layout.Part]bool{want.object: true}) {
			t.Errorf("%s: got %+v, want %+v", target, use, want)
		}
	}
}
