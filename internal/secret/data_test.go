package secret_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestWhichFilesMayShowASecret(t *testing.T) {
	var files secret.Files
	files.Add("app/db.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {user: postgres, tls: 'true'}, data: {password: aHVudGVyMg==}}")
	files.Add("app/kustomization.yaml", `
secretGenerator: [{name: s, envs: [secret.env]}]
configMapGenerator: [{name: c, envs: [plain.env]}]
patches: [{path: any.yaml, target: {name: a}}, {path: pod.yaml, target: {kind: Pod}}]
`)
	for _, c := range []struct {
		name, text string
		want       bool
	}{
		{"app/secret.env", "A=b", true},
		{"app/plain.env", "A=b", false},
		{"app/any.yaml", "a: b", true},
		{"app/pod.yaml", "a: b", false},
		{"copy.yaml", "url: db://u:hunter2@db", true},
		{"escaped.yaml", `a: "hunter\x32"`, true},
		{"no-copy.yaml", "{user: postgres, tls: 'true'}", false},
		{"nested.yaml", "values: [{kind: Secret, data: {a: b}}]", true},
		{"reference.yaml", "valuesFrom: [{kind: Secret, name: a}]", false},
		{"template.yaml", "kind: Secret\n{{ end", true},
	} {
		files.Add(c.name, c.text)
		if got := files.In(c.name, c.text); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhichValuesMayBeTheDataOfASecret(t *testing.T) {
	// The value in question is the one with an X.
	for text, want := range map[string]bool{
		"{kind: Secret, stringData: {a: X}}":  true,
		"{kind: Secret, metadata: {name: X}}": false,
		"{kind: ConfigMap, data: {a: X}}":     false,

		"secretGenerator: [{literals: [a=X]}]":     true,
		"{kind: SecretGenerator, literals: [a=X]}": true,
		"secretGenerator: [{name: X}]":             false,
		"configMapGenerator: [{literals: [a=X]}]":  false,

		// The kind of a target is a pattern for the whole kind. One that cannot be read may match.
		"{target: {kind: Secret}, patch: X}":                 true,
		"{target: {kind: 'Pod|Sec.*'}, patch: X}":            true,
		"{target: {kind: '('}, patch: X}":                    true,
		"{target: {kind: 'Sec|ret'}, patch: X}":              false,
		"{target: {kind: ConfigMap}, patch: 'data: {a: X}'}": false,

		// Without a kind, the patch decides.
		"{target: {name: a}, patch: 'data: {a: X}'}":                       true,
		"{target: {name: a}, patch: [{op: add, path: /data/a, value: X}]}": true,
		"{target: {name: a}, patch: 'metadata: {name: X}'}":                false,
		"patch: '{kind: Secret, data: {a: X}}'":                            true,
		"patch: '{kind: ConfigMap, data: {a: X}}'":                         false,

		`template: '{"kind": "Secret", "data": {"a": "X"}}'`:        true,
		"template: '{kind: SecretStore, name: X}'":                  false,
		"template: 'patch: [{op: add, path: /data/a, value: X}]'":   true,
		"template: 'patch: [{op: add, path: /database, value: X}]'": false,
	} {
		scalars := slices.Collect(yamledit.FirstRoot(text).Scalars())
		value := scalars[slices.IndexFunc(scalars, func(n *yamledit.Node) bool { return strings.Contains(n.Value, "X") })]
		if secret.IsData(value) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestACopyOfAFileIsKnownByItsLongestLine(t *testing.T) {
	var files secret.Files
	files.Add("a.yaml", `{apiVersion: v1, kind: Secret, stringData: {file: "[main]\n  token = hunter2\nport = 1"}}`)
	files.Add("b.yaml", "{apiVersion: v1, kind: ConfigMap, data: {a: cHVibGlj}}")
	for text, want := range map[string]bool{"token = hunter2": true, "[main]": false, "port = 1": false, "cHVibGlj": false} {
		if files.Values.In(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
