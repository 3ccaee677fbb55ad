package transform_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

const helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: demo, namespace: a}
spec:
`

func TestTextThatValuesFromNamesIsYAML(t *testing.T) {
	options := with("TAG", "1.10", "N", "3", "NOTE", "a #b", "PEM", "x\ny", "MAP", "cpu: 1\nmemory: 2", "APP", "demo")
	const (
		names  = "-- release.yaml --\n" + helmRelease + "  valuesFrom:\n  - {kind: ConfigMap, name: demo}\n  - {kind: Secret, name: «${APP}→demo», valuesKey: k}\n"
		secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: demo}\nstringData:\n"
		typed  = `tag: «${TAG}→"1.10"»` + "\n"
		plain  = "tag: «${TAG}→1.10»\n"
		block  = "  values.yaml: |\n    "
	)
	for name, c := range map[string]struct{ text, rules string }{
		"block": {names + "-- c.yaml --\n" + configMap + block + typed + `    quoted: "«${TAG}→1.10»" # ${UNDEFINED}
    count: «${N}→3»
    note: '«${NOTE}→a #b»'
    pem: !!str «${PEM}→"x\ny"»
    limits:
      «${MAP}→{cpu: 1, memory: 2}»
`, "differs-from-flux"},
		"quoted":          {names + "-- c.yaml --\n" + configMap + `  values.yaml: "a: 1\ntag: «${TAG}→\"1.10\"»\n"` + "\n", "differs-from-flux"},
		"secret":          {names + "-- c.yaml --\n" + secret + "  k: |\n    " + typed + block + plain, "differs-from-flux"},
		"not YAML":        {names + "-- c.yaml --\n" + configMap + block + plain + "    «${APP}→demo»\n", ""},
		"other namespace": {names + "-- c.yaml --\n" + strings.Replace(configMap, "demo", "demo\n  namespace: b", 1) + block + plain, ""},
		"targetPath":      {"-- c.yaml --\n" + configMap + block + plain + "---\n" + helmRelease + "  valuesFrom: [{kind: ConfigMap, name: demo, targetPath: a}]\n", ""},
		"generator file": {names + "-- kustomization.yaml --\nconfigMapGenerator: [{name: demo, files: [values.yaml=v.txt, other.yaml]}]\n" +
			"-- v.txt --\n" + typed + "-- other.yaml --\n" + plain, "differs-from-flux"},
		"generator literal": {names + "-- kustomization.yaml --\nconfigMapGenerator:\n- name: demo\n  literals:\n  - |\n    values.yaml=" + typed, "differs-from-flux"},
		"named by a patch": {"-- c.yaml --\n" + configMap + block + typed + `-- kustomization.yaml --
patches:
- target: {kind: HelmRelease}
  patch: '[{op: add, path: /spec/valuesFrom/-, value: {kind: ConfigMap, name: demo}}]'
`, "differs-from-flux"},
	} {
		t.Run(name, func(t *testing.T) {
			if result := checkMarkedTree(t, options, strings.ReplaceAll(c.text, "«${APP}→demo», ", `"«${APP}→demo»", `)); rulesOf(result) != c.rules {
				t.Errorf("got %v, want %q", result.Diagnostics, c.rules)
			}
		})
	}
}

func TestValuesTakeTheTypesOfTheirChart(t *testing.T) {
	typ, err := schema.ForValues([]byte(`{"properties": {"tag": {"type": "string"}, "count": {"type": "integer"}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	options := with("N", "3", "WORD", "many")
	hooks.Of(&options).Values = func(*yamledit.Node) hooks.ValuesTypes {
		return hooks.ValuesTypes{Spec: typ, Texts: map[string]*schema.Type{"k": typ}}
	}
	const values = `    tag: «${N}→"3"»` + "\n" + `    count: «"${N}"→3»` + "\n    other: «${N}→3»\n"
	checkMarked(t, options, helmRelease+"  values:\n"+values+"---\n"+configMap+"  k: |\n"+values)

	result := run(t, options, configMap+"  k: |\n    tag: a\n    count: ${WORD}\n")
	if rulesOf(result) != "wrong-type" || result.Diagnostics[0].Position() != "in.yaml:8:12" || result.Diagnostics[0].Field != "data.k.count" {
		t.Errorf("got %+v", result.Diagnostics)
	}
}

func TestValuesInTextKeepTheirSecrets(t *testing.T) {
	options := with("NOTE", "a #b")
	options.Variables["S"] = transform.Variable{Value: "HUSH", Secret: true}
	options.ListImages = true
	result := run(t, options, helmRelease+"  valuesFrom: [{kind: ConfigMap, name: demo}, {kind: Secret, name: demo}]\n---\n"+
		configMap+"  values.yaml: |\n    a: 1\n    image: ghcr.io/a/${S,,}:1\n---\n"+
		"apiVersion: v1\nkind: Secret\nmetadata: {name: demo}\nstringData:\n  values.yaml: |\n    password: hush${NOTE}\n")
	if shown := fmt.Sprintf("%#v", []any{result.Changes, result.Images, result.Diagnostics}); strings.Contains(shown, "hush") || !result.Files[0].Secret {
		t.Errorf("got %s", shown)
	}
}
