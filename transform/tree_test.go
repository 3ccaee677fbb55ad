package transform_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
)

const optOut = "{kustomize.toolkit.fluxcd.io/substitute: disabled}"

func TestFileRoles(t *testing.T) {
	result := checkMarkedTree(t, with("N", "3", "Q", `"`, "PEM", "a\nb", "PW", `"'x'"`), `
-- kustomization.yaml --
resources: [app.yaml]
nameSuffix: «${N}→"3"»
replicas: [{name: demo, count: «"${N}"→3»}]
patches:
- path: merge.yaml
- {path: ops.json, target: {name: demo}}
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/nodeName, value: «${N}→"3"»}
    - op: add
      path: /spec/replicas
      value: «"${N}"→3»
configMapGenerator:
- name: app
  files: [conf=app.conf, logo.bin]
  envs: [app.env]
  literals: [A=«${Q}${N}${Q}→3», "B=«${PEM}→a\nb»", C=«${PW}→"'x'"»]
secretGenerator:
- {name: s, envs: [secret.env], literals: ["A=${N}"]}
-- app.yaml --
`+deployment+`  replicas: «${N}→3»
-- merge.yaml --
`+deployment+`  selector: {matchLabels: {a: «${N}→"3"»}}
-- ops.json --
[{"op": "add", "path": "/spec/minReadySeconds", "value": «"${N}"→3»}]
-- app.conf --
tls:
  «${PEM}→a
  b»
-- logo.bin --
`+"\xff${N}"+`
-- app.env --
# ${U}
A=«${N}→3»
-- secret.env --
A=${N}
-- loose.YML --
`+configMap+`  a: «${N}→"3"»
-- workflow.yaml --
run: echo ${{ github.sha }} ${U}
-- broken-but-no-manifest.yaml --
kindness: [
-- chart/Chart.yaml --
apiVersion: v2
-- chart/templates/cm.yaml --
`+configMap+`  a: ${U}
-- template.yaml --
{{- if .Values.on }}
`+configMap+`{{- end }}
`)
	if got := rulesOf(result); got != "not-transformed not-transformed" {
		t.Errorf("got %s, want warnings for the secretGenerator and the template", got)
	}
}

func TestOptOutsFollowTheBuild(t *testing.T) {
	checkMarkedTree(t, with("N", "3"), `
-- base/kustomization.yaml --
resources: [own.yaml, patched.yaml]
configMapGenerator:
- {name: boards, files: [a.json], options: {annotations: `+optOut+`}}
- {name: plain, literals: ["A=«${N}→3»"]}
-- base/a.json --
${U}
-- base/own.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: own, labels: `+optOut+`}}
-- base/patched.yaml --
`+configMap+`  a: ${U}
-- overlay/kustomization.yaml --
resources: [../base]
configMapGenerator:
- {name: boards, behavior: merge, files: [b.json], literals: ["A=${U}"]}
patches:
- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: own}, data: {a: "${U}"}}'
- target: {name: demo}
  patch: '[{op: add, path: /metadata/annotations, value: `+optOut+`}]'
-- overlay/b.json --
${U}
-- all/kustomization.yaml --
commonAnnotations: `+optOut+`
resources: [cm.yaml]
-- all/cm.yaml --
`+configMap+`  a: ${U}
`)
}

func TestSealGenerator(t *testing.T) {
	options := with("N", "3")
	options.Seal = true
	checkMarkedTree(t, options, `
-- kustomization.yaml --
configMapGenerator:
- name: script«→
  options:
    annotations:
      kustomize.toolkit.fluxcd.io/substitute: disabled»
  files: [run.sh]
- name: done
  literals: [A=«${N}→3»]
-- run.sh --
echo «$$→$»{HOME}
`)
}

func TestTreeFaults(t *testing.T) {
	const flux = "-- ks.yaml --\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: app}\nspec:\n  postBuild:\n"
	const user = "-- cm.yaml --\n" + configMap + "  a: ${N} ${SIZE:=small}\n"
	for name, test := range map[string]struct{ archive, want string }{
		"broken manifest": {"-- a.yaml --\nkind: X\nb: [\n", "a.yaml:2:4: invalid YAML"},
		"place in an inline patch": {
			"-- kustomization.yaml --\npatches:\n- target: {kind: Deployment}\n  patch: |\n    - op: add\n      path: /spec/replicas\n      value: ${PEM}\n",
			"kustomization.yaml:6:14: the field needs an integer",
		},
		"lines in an env file": {"-- kustomization.yaml --\nconfigMapGenerator: [{name: a, envs: [e]}]\n-- e --\nA=1\nB=${PEM}\n", "e:2:1: the value has several lines"},
		"one input, opted out and not": {
			"-- kustomization.yaml --\nconfigMapGenerator:\n- {name: a, files: [f]}\n- {name: b, files: [f], options: {labels: " + optOut + "}}\n-- f --\n${N}\n",
			"f:1:1: this goes into one object that opts out",
		},
		"one patch, two types": {
			"-- kustomization.yaml --\nresources: [a.yaml]\npatches: [{path: p.yaml, target: {name: demo}}]\n-- a.yaml --\n" + pod + "---\n" + custom +
				"-- p.yaml --\n[{op: add, path: /spec/hostname, value: ${N}}]\n",
			"p.yaml:1:1: this patch needs one type for Pod and another for Widget",
		},
		"default that Flux overrides": {flux + "    substitute: {SIZE: large, N: '3'}\n" + user, "cm.yaml:6:6: the Flux Kustomization app (ks.yaml:1:1) gives SIZE"},
		"value that Flux takes from a ConfigMap": {
			flux + "    substituteFrom: [{kind: ConfigMap, name: vars}]\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}, data: {N: '4'}}\n" + user,
			"cm.yaml:6:6: the Flux Kustomization app (ks.yaml:1:1) gives N",
		},
	} {
		result := runTree(t, with("N", "3", "PEM", "a\nb"), test.archive)
		if len(result.Diagnostics) != 1 || result.Err() == nil || !strings.HasPrefix(result.Err().Error(), test.want) {
			t.Errorf("%s: got %v, want %s", name, result.Diagnostics, test.want)
		}
	}

	options := with("N", "3")
	options.Undefined = transform.UndefinedKeep
	checkMarkedTree(t, options, flux+"    substitute: {SIZE: large}\n-- cm.yaml --\n"+configMap+"  a: «${N}→3» ${SIZE:=small}\n")
}
