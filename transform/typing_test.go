package transform_test

import (
	"testing"
)

func TestTypeTable(t *testing.T) {
	const service = "apiVersion: v1\nkind: Service\nspec:\n  ports:\n  - "
	tests := []struct{ value, text, rule, diagnostics string }{
		{"3", custom + `  a: !!str «${V}→"3"»`, "tag", ""},
		{"0x10", custom + `  a: !!int «"${V}"→16»`, "tag", ""},
		{"1.10", custom + `  a: !!float «${V}→1.1»`, "tag", ""},
		{"yes", custom + `  a: &x !!bool «${V}→true»`, "tag", ""},
		{"", deployment + `  replicas: «${V}→null»`, "empty", ""},
		{"", pod + `  nodeName: «${V}→null»`, "empty", ""},
		{"", custom + `  a: [«${V}→null»]`, "empty", ""},
		{"", pod + `  nodeSelector: {a: «${V}→""»}`, "string-field", ""},
		{"", pod + `  containers: [{args: [«${V}→""»]}]`, "string-field", ""},
		{"", pod + `  nodeName: "«${V}→»"`, "string-field", ""},
		{"null", pod + `  nodeName: «${V}→"null"»`, "string-field", "differs-from-flux"},
		{"12:30", configMap + `  a: «${V}→"12:30"»`, "string-field", ""},
		{"0o17", configMap + `  a: «${V}→"0o17"»`, "string-field", ""},
		{"192.0.2.9", configMap + `  a: «${V}→192.0.2.9»`, "string-field", ""},
		{"it's", configMap + `  a: '«${V}→it''s»'`, "string-field", ""},
		{"a\r\n", configMap + `  a: «${V}→a»`, "string-field", ""},
		{" 3 ", deployment + `  replicas: «'${V}'→3» # kept`, "typed-field", ""},
		{"3", deployment + `  replicas: «"${V}"→3 »# touching`, "typed-field", ""},
		{"3", deployment + "  replicas: «|-→3» # kept«\n    ${V}→»\n\n  paused: true", "typed-field", ""},
		{"null", deployment + `  replicas: «${V}→null»`, "typed-field", ""},
		{"", deployment + `  replicas: «"${V}"→null»`, "typed-field", ""},
		{`"3"`, deployment + `  replicas: «${V}→3»`, "typed-field", ""},
		{"off", deployment + `  paused: «${V}→false»`, "typed-field", ""},
		{"80", service + `targetPort: «"${V}"→80»`, "int-or-string-field", ""},
		{"0.5", pod + `  overhead: {cpu: «${V}→"0.5"»}`, "int-or-string-field", ""},
		{"{a: 1, on: 1.10}", pod + `  nodeSelector: «"${V}"→{a: "1", "on": "1.10"}»`, "collection-field", ""},
		{"  - key: a\n    tolerationSeconds: '5'\n", pod + `  tolerations: «${V}→[{key: a, tolerationSeconds: 5}]»`, "collection-field", ""},
		{"3", custom + `  a: "«${V}→3»"`, "quoted", "differs-from-flux"},
		{"web", custom + `  a: "«${V}→web»"`, "quoted", ""},
		{"3", custom + `  a: «${V}→3»000`, "unquoted", ""},
		{"1.5", custom + `  a: «${V}→1.5»`, "unquoted", ""},
		{"null", custom + `  a: «${V}→null»`, "unquoted", ""},
		{"2026-02-03", custom + `  a: «${V}→"2026-02-03"»`, "unquoted", ""},
		{"007", custom + `  a: «${V}→"007"»`, "unquoted", "differs-from-flux"},
		{"NO", custom + `  a: «${V}→"NO"»`, "unquoted", "differs-from-flux"},
		{"~", custom + `  a: «${V}→"~"»`, "unquoted", "differs-from-flux"},
		{"*x", custom + `  a: «${V}→"*x"»`, "unquoted", "differs-from-flux"},
		{"12345678901234567890", custom + `  a: «${V}→"12345678901234567890"»`, "unquoted", "differs-from-flux"},
		{"b: c", custom + `  a: «${V}→"b: c"»`, "unquoted", "differs-from-flux"},
		{"[a] #b", custom + `  a: «${V}→"[a] #b"»`, "unquoted", "differs-from-flux"},
		{"{{ .x }}", custom + `  a: «${V}→"{{ .x }}"»`, "unquoted", "differs-from-flux"},
		{"{a: 1, a: 2}", custom + `  a: «${V}→"{a: 1, a: 2}"»`, "unquoted", "differs-from-flux"},
		{"[1.10, 2]", custom + `  a: «${V}→["1.10", 2]»`, "unquoted", "differs-from-flux"},
		{"{\n  \"b\": [1]\n}\n", custom + `  a: «${V}→{"b": [1]}»`, "unquoted", ""},
		{"{a: 1}", configMap + `  <<: «${V}→{a: "1"}»`, "collection-field", ""},
		{"7", custom + `  «${V}→"7"»: a`, "key", ""},
		{"<<", custom + `  «${V}→"<<"»: {a: b}`, "key", ""},
		{`"x"`, configMap + `  a: '«${V}→"x"»'`, "string-field", "differs-from-flux"},
		{`x`, configMap + `  a: '"«${V}→x»"'`, "string-field", ""},
		{`"`, configMap + `  a: "«${V}1${V}→1»"`, "string-field", ""},
	}
	for _, test := range tests {
		t.Run(test.value, func(t *testing.T) {
			checkMarked(t, with("V", test.value), test.text+"\n")
			input, _ := marked(test.text)
			result := run(t, with("V", test.value), input)
			if len(result.Changes) != 1 || result.Changes[0].Rule != test.rule || rulesOf(result) != test.diagnostics {
				t.Errorf("got %+v and %q, want one change by %s and %q", result.Changes, rulesOf(result), test.rule, test.diagnostics)
			}
		})
	}
}

func TestSchemaSources(t *testing.T) {
	options := with("N", "3", "KIND", "ConfigMap")
	for name, text := range map[string]string{
		"metadata of an unknown kind": "apiVersion: a.test/v1\nkind: X\nmetadata: {labels: {a: «${N}→\"3\"»}}\n",
		"nearest version":             "apiVersion: helm.toolkit.fluxcd.io/v2beta1\nkind: HelmRelease\nspec: {releaseName: «${N}→\"3\"»}\n",
		"Gateway API":                 "apiVersion: gateway.networking.k8s.io/v1\nkind: Gateway\nspec: {listeners: [{port: «'${N}'→3»}]}\n",
		"same kind, other group":      "apiVersion: a.test/v1\nkind: ConfigMap\ndata: {a: «${N}→3»}\n",
		"kind from a variable":        "data: {a: «${N}→\"3\"»}\napiVersion: v1\nkind: «${KIND}→ConfigMap»\n",
		"items of a List": "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, data: {a: «${N}→\"3\"»}}\n" +
			"- {apiVersion: apps/v1, kind: Deployment, spec: {replicas: «'${N}'→3»}}\n",
		"CRD later in the stream": custom + `  id: «${N}→"3"»
  template: {metadata: {labels: {a: «${N}→"3"»}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.test
  names: {kind: Widget}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              id: {type: string}
              template: {type: object, properties: {metadata: {type: object}}}
`,
	} {
		t.Run(name, func(t *testing.T) { checkMarked(t, options, text) })
	}
}
