package transform_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// FuzzStream checks that no input crashes the transform, that its output can be
// read again, and that substitution changes only the scalars that hold a placeholder.
func FuzzStream(f *testing.F) {
	f.Add(pod+"  containers:\n  - image: &i ${V}\n    args: [--image=a/b:1, *i, $$]\n    env: [{name: A_IMAGE, value: \"x:${V:0:1}\"}]\n", "a:1")
	f.Add(custom+"  image: {registry: a.b, repository: c, tag: ${V}}\n  <<: ${V}\n  t: |\n    image: a.b/c:1\n    k: $${V}\n", "{a: [b]}")
	f.Add("apiVersion: kustomize.config.k8s.io/v1beta1\nimages: [{name: a, newTag: b}]\nconfigMapGenerator: [{literals: [A=${V}]}]\n"+
		"patches:\n- patch: |\n    - {op: add, path: /a/image, value: ${V}}\n", "'a'\n")
	f.Add("apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nspec:\n  resources:\n  - apiVersion: kustomize.toolkit.fluxcd.io/v1\n    kind: Kustomization\n"+
		"    spec:\n      patches:\n      - target: {kind: Pod}\n        patch: |\n          spec: {hostname: ${V}, priority: $${V}}\n          values.yaml: 'a: ${V}'\n", "1")
	f.Fuzz(func(t *testing.T, input, value string) {
		options := with("V", value)
		options.Seal, options.RepairTypes, options.Images.Registry = true, true, "m.test"
		result := run(t, options, input)
		if strings.Contains(rulesOf(result), "internal") {
			t.Fatal(result.Err())
		}
		if result.Err() == nil && strings.HasPrefix(input, "apiVersion: ") {
			if err := run(t, transform.Options{}, string(result.Files[0].Data)).Err(); err != nil {
				t.Fatalf("%v in:\n%s", err, result.Files[0].Data)
			}
			checkScalars(t, input, run(t, with("V", value), input), func(before, _ *yamledit.Node) bool {
				return placeholder.Present(before.Text())
			})
		}
	})
}

// FuzzImages checks that mirroring changes only strings, each to one with the
// mirror's host or a path below it, and that a second run changes nothing.
func FuzzImages(f *testing.F) {
	f.Add(pod + "  containers:\n  - image: &i mysql:8\n    args: [--image, a.b/c:1, *i]\n    env: [{name: A_IMAGE, value: \"quay.io/x@sha256:" + strings.Repeat("0", 64) + "\"}]\n")
	f.Add("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  values:\n    global: {imageRegistry: ghcr.io}\n" +
		"    image: {registry: docker.io, repository: a/b, tag: 1}\n    script: |\n      docker run ghcr.io/a/b:1\n")
	f.Add("apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    image: 'a.b/c:1' # d\n  b: '{\"image\": \"redis:7\"}'\n  images: 1=a.b/c:1,2=a.b/c:2\n")
	f.Add("apiVersion: kustomize.config.k8s.io/v1beta1\nimages: [{name: a, newName: b.c/d, newTag: e}]\npatches:\n- patch: '[{op: add, path: /a/image, value: a/b:1}]'\n")
	f.Fuzz(func(t *testing.T, input string) {
		var options transform.Options
		options.Images.Registry, options.Images.OCISources = "m.test", true
		result := run(t, options, input)
		if strings.Contains(rulesOf(result), "internal") {
			t.Fatal(result.Err())
		}
		if result.Err() != nil || !strings.HasPrefix(input, "apiVersion: ") {
			return
		}
		checkScalars(t, input, result, func(before, after *yamledit.Node) bool {
			isMirrored := strings.Contains(after.Text(), "m.test") || strings.Contains(after.Parent().String(), "m.test")
			return before.Text() != "" && isMirrored || before.Value == after.Value && placeholder.Present(before.Value)
		})
		if output := string(result.Files[0].Data); render(t, options, output) != output {
			t.Fatalf("a second run changes:\n%s", output)
		}
	})
}

// checkScalars fails if the output differs from the input in a place that mayChange does not allow.
func checkScalars(t *testing.T, input string, result *transform.Result, mayChange func(before, after *yamledit.Node) bool) {
	t.Helper()
	if result.Err() != nil {
		return
	}
	var same func(before, after *yamledit.Node) bool
	same = func(before, after *yamledit.Node) bool {
		if before.Is(yamledit.Scalar) {
			return before.String() == after.String() || mayChange(before, after)
		}
		return before.Kind == after.Kind && slices.EqualFunc(before.Content, after.Content, same)
	}
	output := string(result.Files[0].Data)
	before, after := yamledit.Roots(input, yamledit.DefaultLimits()), yamledit.Roots(output, yamledit.DefaultLimits())
	// A document that is one scalar is taken for text.
	isText := slices.ContainsFunc(before, func(root *yamledit.Node) bool { return root.Is(yamledit.Scalar) })
	if !isText && !slices.EqualFunc(before, after, same) {
		t.Fatalf("more changed than should:\n%s", output)
	}
}
