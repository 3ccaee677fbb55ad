package secret_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/secret"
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
