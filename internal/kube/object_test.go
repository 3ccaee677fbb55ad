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

func TestATypeIsKnownByItsGroup(t *testing.T) {
	// Each row has IsFlux, IsFluxKustomization and IsKustomizeFile.
	for typ, want := range map[kube.Type][3]bool{
		{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization"}:  {true, true, false},
		{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Other"}:          {true, false, false},
		{APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization"}: {false, false, true},
		{APIVersion: "kustomize.config.k8s.io/v1alpha1", Kind: "Component"}:    {false, false, true},
		{APIVersion: "fluxcd.controlplane.io/v1", Kind: "ResourceSet"}:         {true, false, false},
		{APIVersion: "flux-transform.dev/v1alpha1", Kind: "SourceTransform"}:   {true, false, false},
		{APIVersion: "notfluxcd.io/v1", Kind: "Kustomization"}:                 {},
	} {
		if got := [3]bool{typ.IsFlux(), typ.IsFluxKustomization(), typ.IsKustomizeFile()}; got != want {
			t.Errorf("%v: got %v, want %v", typ, got, want)
		}
	}
}

func TestOnlyADocumentWithAChecksumIsEncrypted(t *testing.T) {
	for text, want := range map[string]bool{
		"sops: {mac: 'ENC[AES256_GCM,data:eA==]'}": true,
		"sops: {enabled: true}":                    false,
		"values: {sops: {mac: a}}":                 false,
		"a: 'ENC[AES256_GCM,data:eA==]'":           false,
	} {
		if tree, file := kube.IsEncrypted(yamledit.FirstRoot(text)), kube.IsEncryptedText(text); tree != want || file != want {
			t.Errorf("%s: got %t for the tree and %t for the text", text, tree, file)
		}
	}
}

func TestEachItemOfAJSONPatchHasAnOpAndAPath(t *testing.T) {
	for text, want := range map[string]bool{
		"[{op: remove, path: /a}, {op: add, path: '', value: {}}]": true,
		"[{op: remove, path: /a}, {path: /b}]":                     false,
		"[{op: remove}]":                                           false, "{op: remove, path: /a}": false, "[]": false,
	} {
		if kube.IsJSONPatch(yamledit.FirstRoot(text)) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestAPointerIsReadAsInRFC6901(t *testing.T) {
	root := yamledit.FirstRoot("{a/b: slash, c~d: tilde, '~1': once, '': empty, '0': key, list: [first, second]}")
	const list = "[first, second]" // The last node on the way to an item that is not there.
	for pointer, want := range map[string]string{
		"/a~1b": "slash", "/c~0d": "tilde", "/~01": "once", "/": "empty", "/0": "key", "/list/1": "second",
		"/list/2": list, "/list/-": list, "/list/-1": list, "": root.String(),
	} {
		if got := kube.AtPointer(root, pointer).String(); got != want {
			t.Errorf("%q: got %s, want %s", pointer, got, want)
		}
	}
}

func TestOnlyAGeneratorsHashIsTakenFromAName(t *testing.T) {
	// The hash is ten hex digits, with g, h, k, m and t in place of 0, 1, 3, a and e.
	for name, want := range map[string]string{
		"app-2456789bcd": "app", "app-fghkmt2456-fghkmt2456": "app-fghkmt2456",
		"app-production": "app-production", "app-0123456789": "app-0123456789",
		"app-2456789bc": "app-2456789bc", "app-2456789bcdf": "app-2456789bcdf",
	} {
		if got := kube.WithoutHash(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
