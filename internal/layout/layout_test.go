package layout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const (
	levels    = 6
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n"
	optsOut   = "commonLabels: {" + kube.SubstituteKey + ": disabled}\n"
)

// doubling returns a tree whose top includes l0 in 2^levels ways, through a field, and under as many names.
func doubling(levels int, field, top string) map[string]string {
	files := map[string]string{
		"l0/c.yaml": configMap, "l0/kustomization.yaml": "resources: [c.yaml]\n",
		"top/kustomization.yaml": fmt.Sprintf("%s: [../l%d]\n%s", field, levels, top),
		"top/patch.yaml":         "metadata: {labels: {" + kube.SubstituteKey + ": disabled}}\n",
	}
	for i := 1; i <= levels; i++ {
		for _, side := range []string{"a", "b"} {
			files[fmt.Sprintf("l%d%s/kustomization.yaml", i, side)] = fmt.Sprintf(
				"%s: [../l%d]\nnamePrefix: %s\npatches: [{patch: 'data: {}', target: {kind: ConfigMap}}]\n", field, i-1, side)
		}
		files[fmt.Sprintf("l%d/kustomization.yaml", i)] = fmt.Sprintf("%s: [../l%da, ../l%[2]db]\n", field, i)
	}
	return files
}

func patchFor(name string) string {
	return "patches: [{path: patch.yaml, target: {name: '" + name + "'}}]\n"
}

func TestDoublingTreesGiveExactUses(t *testing.T) {
	const all, some, none = "all", "some", "none"
	for _, c := range []struct{ field, top, optedOut string }{
		{"resources", "", none},
		{"resources", optsOut, all},
		{"resources", patchFor("c"), all},
		{"resources", patchFor(strings.Repeat("b", levels) + "c"), some},
		{"resources", patchFor(strings.Repeat("b", levels+1) + "c"), none},
		{"resources", patchFor("abba.*"), some},
		{"resources", patchFor("[ab]{6}c"), all},
		{"resources", patchFor("[ab]{7}c"), none},
		{"resources", "configMapGenerator: [{name: c, behavior: merge, options: {labels: {" + kube.SubstituteKey + ": disabled}}}]\n", some},
		{"components", "", none},
		{"components", patchFor("c"), all},
	} {
		l := layout.Read(doubling(levels, c.field, c.top), yamledit.DefaultLimits())
		use := l.Use(layout.Part{File: "l0/c.yaml"})
		if l.TooLarge() != "" || (use.Always != 0) != (c.optedOut == all) || (use.Sometimes != 0) != (c.optedOut != none) {
			t.Errorf("%s with %q: got %+v, too large at %q; want %s opted out", c.field, c.top, use, l.TooLarge(), c.optedOut)
		}
	}
}

func TestManyRootsShareComponentsAndKeepTheirOwnUses(t *testing.T) {
	files := doubling(levels, "components", "")
	files["l0/kustomization.yaml"], files["l0/patch.yaml"] = "patches: [{path: patch.yaml, target: {name: c}}]\n", "data: {}\n"
	const roots = 100
	for i := range roots {
		files[fmt.Sprintf("r%d/c.yaml", i)] = configMap
		files[fmt.Sprintf("r%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [c.yaml]\ncomponents: [../l%d]\n", levels) + strings.Repeat(optsOut, i%2)
	}
	files["r0/c.yaml"] = strings.Replace(configMap, "ConfigMap", "Secret", 1)
	l := layout.Read(files, yamledit.DefaultLimits())
	for i := range roots {
		if use := l.Use(layout.Part{File: fmt.Sprintf("r%d/c.yaml", i)}); (use.Always != 0) != (i%2 == 1) || use.Always != use.Sometimes {
			t.Errorf("root %d: got %+v", i, use)
		}
	}
	want := []kube.Type{{APIVersion: "v1", Kind: "Secret"}, {APIVersion: "v1", Kind: "ConfigMap"}}
	if use := l.Use(layout.Part{File: "l0/patch.yaml"}); use.Always != 0 || use.Sometimes == 0 || !slices.Equal(use.Targets, want) {
		t.Errorf("the shared patch: got %+v", use)
	}
}

func TestEndlessCopiesAreRefused(t *testing.T) {
	limits := yamledit.DefaultLimits()
	limits.Nodes = 10_000
	for _, field := range []string{"resources", "components"} {
		if layout.Read(doubling(40, field, ""), limits).TooLarge() == "" {
			t.Errorf("%s: the limit was not reported", field)
		}
	}
}

func TestAPatchSelectsAsKustomizeDoes(t *testing.T) {
	for target, want := range map[string]bool{
		"{kind: ConfigMap}": true, "{kind: Secret}": false, "{kind: Config}": false, "{group: apps}": false,
		"{name: c}": true, "{name: p-c}": true, "{name: p-.*}": true, "{name: p-}": false, "{name: c-s}": false, "{name: '('}": false,
		"{labelSelector: app=a}": true, "{labelSelector: app=b}": false, "{labelSelector: added=later}": true,
	} {
		l := layout.Read(map[string]string{
			"base/c.yaml":             "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, labels: {app: a}}\n",
			"base/kustomization.yaml": "resources: [c.yaml]\nnamePrefix: p-\n",
			"kustomization.yaml":      "resources: [base]\nnameSuffix: -s\npatches: [{path: patch.yaml, target: " + target + "}]\n",
			"patch.yaml":              "metadata: {labels: {" + kube.SubstituteKey + ": disabled}}\n",
		}, yamledit.DefaultLimits())
		if got := l.Use(layout.Part{File: "base/c.yaml"}).Always != 0; got != want {
			t.Errorf("%s: got %t", target, got)
		}
	}
}
