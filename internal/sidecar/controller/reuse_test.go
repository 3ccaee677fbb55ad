package controller

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func (w *world) last(name string) *rendering { return w.renderings[keyIn(name)] }

func TestACommitBuildsOnlyWhatItChanges(t *testing.T) {
	w := newWorld(t)
	files := map[string]string{"a/a.yaml": configMap("a", "one"), "b/b.yaml": configMap("b", "one")}
	w.push("git", "one", files)
	w.putSpec("a", "build: {path: a}")
	w.expect("a", "True")
	before := w.last("a").session

	files["b/b.yaml"], files["c/c.yaml"] = configMap("b", "two"), configMap("c", "two")
	w.push("git", "two", files)
	w.expect("a", "True Succeeded: published revision two@")
	if status := w.object("a").Status; w.last("a").session != before || status.Artifact.Metadata[originKey] != "two" || status.LastAttemptedRevision != "two" {
		t.Errorf("it was built again, or its revision has not advanced: %+v", status)
	}

	w.putSpec("a", "build: {path: a, namePrefix: my-}")
	w.push("git", "three", files)
	w.expect("a", "True Succeeded: published revision three@")
	w.match(w.published("a"), "name: my-a")
}

func TestAReusedRenderIsAFreshOne(t *testing.T) {
	variants := map[string][]string{
		"a/kustomization.yaml":     {"resources: [one.yaml]", "resources: [one.yaml, ../base]", "configMapGenerator: [{name: g, files: [notes.txt]}]", "resources: [sub]"},
		"a/kustomization.yml":      {"resources: [two.yaml]"},
		"a/notes.txt":              {"x", "y"},
		"a/sub/Kustomization":      {"resources: [three.yaml]\nnamePrefix: sub-"},
		"base/kustomization.yaml":  {"resources: [four.yaml]", "resources: [four.yaml]\nnameSuffix: -base"},
		"extra/kustomization.yaml": {"{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, namespace: extra}"},
		"child/kustomization.yaml": {"resources: []", "resources: [https://example.invalid/a.yaml]"},
		"a/sub/child.yaml": {"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: child, namespace: tenant}, " +
			"spec: {path: child, sourceRef: {kind: GitRepository, name: git}}}"},
		"README.md": {"x", "y"},
	}
	for i, name := range []string{"a/one", "a/two", "a/sub/three", "base/four", "a/sub/deep/five", "other/six"} {
		variants[name+".yaml"] = []string{configMap(fmt.Sprint("m", i), "x"), configMap(fmt.Sprint("m", i), "y"), configMap(fmt.Sprint("m", i), "${v}")}
	}
	specs := map[string]string{
		"top": "build: {path: a, components: [../extra], ignoreMissingComponents: true}", "sub": "build: {path: a/sub}, recursive: true",
		"base": "build: {path: base}", "whole": "include: [a/sub]",
	}
	names, random := slices.Sorted(maps.Keys(variants)), rand.New(rand.NewPCG(1, 2))
	w, files, reused := newWorld(t), map[string]string{"a/one.yaml": variants["a/one.yaml"][0]}, 0
	for name, spec := range specs {
		w.putSpec(name, spec+`, substitute: {v: "1"}, allowEmpty: true`)
	}
	for step := range 60 {
		name := names[random.IntN(len(names))]
		files[name] = variants[name][random.IntN(len(variants[name]))]
		if random.IntN(3) == 0 {
			delete(files, name)
		}
		w.push("git", fmt.Sprint("r", step), files)
		for name := range specs {
			before := w.last(name)
			w.reconcile(name)
			got := w.last(name)
			if before == nil || got.session != before.session {
				continue
			}
			reused++
			delete(w.renderings, keyIn(name))
			w.reconcile(name)
			if want := w.last(name); want.err != nil || got.stored != want.stored || got.counts != want.counts || !reflect.DeepEqual(got.findings, want.findings) {
				t.Fatalf("step %d of %s: reused %+v\nfresh %+v\nof %q", step, name, got, want, files)
			}
			w.renderings[keyIn(name)] = got
		}
	}
	if reused < 40 {
		t.Errorf("only %d renders were reused", reused)
	}
}
