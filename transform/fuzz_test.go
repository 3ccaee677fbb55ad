package transform_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
)

// FuzzStream checks that no input crashes the transform, and that its output can be read again.
func FuzzStream(f *testing.F) {
	f.Add(pod+"  containers:\n  - image: &i ${V}\n    args: [--image=a/b:1, *i, $$]\n    env: [{name: A_IMAGE, value: \"x:${V:0:1}\"}]\n", "a:1")
	f.Add(custom+"  image: {registry: a.b, repository: c, tag: ${V}}\n  <<: ${V}\n  t: |\n    image: a.b/c:1\n    k: $${V}\n", "{a: [b]}")
	f.Add("apiVersion: kustomize.config.k8s.io/v1beta1\nimages: [{name: a, newTag: b}]\nconfigMapGenerator: [{literals: [A=${V}]}]\n"+
		"patches:\n- patch: |\n    - {op: add, path: /a/image, value: ${V}}\n", "'a'\n")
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
		}
	})
}
