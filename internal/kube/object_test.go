package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestObjectsOfADocument(t *testing.T) {
	const a, b = "{apiVersion: v1, kind: A}", "{apiVersion: v1, kind: B, metadata: {name: n, namespace: s}}"
	for text, want := range map[string]string{
		"{kind: List, items: [" + a + ", {kind: BList, items: [" + b + "]}]}": "A B/s/n",
		"[" + a + ", " + b + "]":                   "A B/s/n",
		"{kind: List, items: []}":                  "",
		"{kind: Basket, items: [" + a + "]}":       "Basket",
		"{kind: AllowList, items: {a: " + a + "}}": "AllowList",
	} {
		var names []string
		for _, object := range kube.Objects(yamledit.FirstRoot(text)) {
			names = append(names, kube.Name(object))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestDataIsWhatFluxTakesVariablesFrom(t *testing.T) {
	for text, want := range map[string]string{
		"{apiVersion: v1, kind: ConfigMap, data: {a: eA==}, binaryData: {b: eA==}}": "a=eA==",
		"{apiVersion: v1, kind: Secret, stringData: {a: late}, data: {a: eA==}}":    "a=x a=late",
		"{apiVersion: v1, kind: Secret, data: {a: '!', b: [x]}}":                    "a! b!",
		"{apiVersion: a.test/v1, kind: Secret, data: {a: eA==}}":                    "",
	} {
		var entries []string
		for entry := range kube.Data(yamledit.FirstRoot(text)) {
			entries = append(entries, entry.Key.Value+map[bool]string{true: "=" + entry.Value, false: "!"}[entry.Valid])
		}
		if got := strings.Join(entries, " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestLaterSourcesWinAndInlineValuesWinOverAll(t *testing.T) {
	sources := kube.VariableSources(yamledit.FirstRoot("substituteFrom: [{kind: Secret, name: first}, {kind: ConfigMap, name: second}]"), "apps")
	stored := map[string]map[string]int{"Secret/apps/first": {"a": 1, "b": 1, "c": 1}, "ConfigMap/apps/second": {"b": 2, "c": 2}}
	merged := kube.MergeVariables(sources, func(source kube.VariableSource) map[string]int { return stored[source.String()] }, map[string]int{"c": 3})
	if got := fmt.Sprint(merged); got != "map[a:1 b:2 c:3]" {
		t.Errorf("got %s", got)
	}
}

func TestOptOuts(t *testing.T) {
	const substitute, images = kube.SubstituteKey, kube.ImagesKey
	for metadata, want := range map[string]kube.OptOut{
		"labels: {" + substitute + ": disabled}":                                          kube.NoSubstitution,
		"annotations: {" + images + ": disabled}":                                         kube.NoMirroring,
		"labels: {" + images + ": disabled}\nannotations: {" + substitute + ": disabled}": kube.NoSubstitution | kube.NoMirroring,
		"labels: {" + substitute + ": Disabled, " + images + ": enabled}":                 0,
	} {
		if got := kube.OptOutOf(yamledit.FirstRoot(metadata)); got != want {
			t.Errorf("%s: got %d, want %d", metadata, got, want)
		}
	}
}
