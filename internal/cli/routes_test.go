package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

const ownSource = "sourceRef: {kind: GitRepository, name: flux-system}"

func indent(text string, depth int) string {
	return strings.Repeat(" ", depth) + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+strings.Repeat(" ", depth)) + "\n"
}

func objectOf(apiVersion, kind, name, body string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\n%s\n", apiVersion, kind, name, body)
}

func kustomizationOf(folder, more string) string {
	return objectOf("kustomize.toolkit.fluxcd.io/v1", "Kustomization", folder, "spec:\n"+indent("path: "+folder+"\n"+ownSource+"\n"+more, 2))
}

func podWith(value string) string {
	return objectOf("v1", "Pod", "pod", "spec:\n  containers:\n  - name: a\n    env:\n    - name: X\n      value: "+value)
}

// routes returns the files for each way on which the variable V, of the Kustomization that applies the folder first, can reach a Pod.
func routes() map[string]map[string]string {
	release := func(more string) string {
		return objectOf("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "spec:\n"+indent("chart: {spec: {chart: chart, "+ownSource+"}}\n"+more, 2))
	}
	configMap := func(data string) string { return objectOf("v1", "ConfigMap", "map", "data:\n"+indent(data, 2)) }
	set := func(inputs string, resources ...string) string {
		for i, resource := range resources {
			resources[i] = "  - " + indent(resource, 4)[4:]
		}
		return objectOf("fluxcd.controlplane.io/v1", "ResourceSet", "set", "spec:\n  inputs:\n  - "+inputs+"\n  resources:\n"+strings.Join(resources, ""))
	}
	patch := func(kind, text string) string {
		return "patches:\n- target: {kind: " + kind + "}\n  patch: |\n" + indent(text, 4)
	}
	add := func(path, value string) string { return "- op: add\n  path: " + path + "\n  value: " + value }
	const (
		env        = "/spec/containers/0/env/0/value"
		passOn     = "postBuild:\n  substitute:\n    W: ${V}"
		takeFrom   = "postBuild: {substituteFrom: [{kind: ConfigMap, name: map}]}"
		valuesFrom = "valuesFrom: [{kind: ConfigMap, name: map}]"
		valuesText = "values.yaml: |\n  a: b\n  v: ${V}"
		generator  = "resources: [a.yaml]\ngeneratorOptions: {disableNameSuffixHash: true}\nconfigMapGenerator:\n- name: map\n  namespace: flux-system\n  "
		own, first = "first/kustomization.yaml", "first/a.yaml"
		next       = "next/a.yaml"
	)
	old, takesW := podWith("old"), podWith("${W}")
	return map[string]map[string]string{
		"a field":                        {first: podWith("${V}")},
		"a patch file":                   {first: old, own: "resources: [a.yaml]\npatches: [{path: p.yaml}]", "first/p.yaml": podWith("${V}")},
		"an inline patch":                {first: old, own: "resources: [a.yaml]\n" + patch("Pod", add(env, "${V}"))},
		"a JSON patch of Flux":           {first: kustomizationOf("next", patch("Pod", add(env, "${V}"))), next: old},
		"a merge patch of Flux":          {first: kustomizationOf("next", patch("Pod", podWith("${V}"))), next: old},
		"an escape in a patch":           {first: kustomizationOf("next", patch("Pod", add(env, "$${W}"))+passOn), next: old},
		"substitute":                     {first: kustomizationOf("next", passOn), next: takesW},
		"substituteFrom":                 {first: kustomizationOf("next", takeFrom), "first/b.yaml": configMap("W: ${V}"), next: takesW},
		"a generator's literal":          {first: kustomizationOf("next", takeFrom), own: generator + "literals: ['W=${V}']", next: takesW},
		"a set's input":                  {first: set("v: ${V}", kustomizationOf("next", "postBuild:\n  substitute:\n    W: << inputs.v | quote >>")), next: takesW},
		"a set's ConfigMap":              {first: set("a: b", kustomizationOf("next", takeFrom), configMap("W: ${V}")), next: takesW},
		"a set's patch":                  {first: set("a: b", kustomizationOf("next", patch("Pod", add(env, "${V}")))), next: old},
		"a set's values":                 {first: set("a: b", release("values:\n  v: ${V}"))},
		"a set's valuesFrom":             {first: set("a: b", release(valuesFrom), configMap(valuesText))},
		"values":                         {first: release("values:\n  v: ${V}")},
		"patched values":                 {first: kustomizationOf("next", patch("HelmRelease", add("/spec/values/v", "${V}"))), next: release("values: {a: b}")},
		"valuesFrom":                     {first: release(valuesFrom), "first/b.yaml": configMap(valuesText)},
		"valuesFrom of a parent":         {first: kustomizationOf("next", ""), "first/b.yaml": configMap(valuesText), next: release(valuesFrom)},
		"valuesFrom of a generator":      {first: release(valuesFrom), own: generator + "files: [values.yaml=v.txt]", "first/v.txt": "a: b\nv: ${V}\n"},
		"valuesFrom that a patch writes": {first: kustomizationOf("next", patch("ConfigMap", configMap(valuesText))), next: release(valuesFrom), "next/b.yaml": configMap("a: b")},
		"a post-renderer":                {first: release("values: {v: old}\npostRenderers:\n- kustomize:\n" + indent(patch("Pod", add(env, "${V}")), 4))},
	}
}

func TestAStringArrivesOnEveryRoute(t *testing.T) {
	for name, files := range routes() {
		t.Run(name, func(t *testing.T) {
			maps.Copy(files, map[string]string{
				"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "chart/templates/pod.yaml": podWith("{{ .Values.v | quote }}"),
			})
			for _, value := range []string{"1.10", "8080", "yes", "a #b: \"c\"\nd"} {
				quoted, _ := json.Marshal(value) // A string always encodes.
				files["cluster/first.yaml"] = kustomizationOf("first", "postBuild: {substitute: {V: "+string(quoted)+"}}")
				var archive strings.Builder
				for name, text := range files {
					fmt.Fprintf(&archive, "-- %s --\n%s\n", name, text)
				}
				root := testkit.WriteTree(t, archive.String())
				objects := testkit.Objects(t, mustRun(t, "", "build", "--recursive", filepath.Join(root, "cluster"), "--root", root, "--expand-charts"))
				if pod := objects[len(objects)-1]; !strings.Contains(pod, `"kind":"Pod"`) || !strings.Contains(pod, `"value":`+string(quoted)) {
					t.Errorf("%q arrives as %s", value, pod)
				}
			}
		})
	}
}
