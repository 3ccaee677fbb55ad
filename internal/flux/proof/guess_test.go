package proof

import "testing"

func TestOnlyPatchesThatMayTouchAnImageCostABuild(t *testing.T) {
	for patch, want := range map[string]bool{
		"- {op: replace, path: /spec/replicas, value: 3}":                                                  false,
		`[{"op": "add", "path": "/metadata/labels/a", "value": "b"}]`:                                      false,
		"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  labels:\n    example.com/team: a # see a/b\n": false,
		"spec:\n  containers:\n  - env: [{name: URL, value: 'https://example.com/a'}]\n":                   false,
		"- {op: replace, path: /spec/containers/0/args/1, value: golang}":                                  true,
		"- op: remove\n  path: /spec/containers/0/env/0/name\n":                                            true,
		"spec:\n  params: [{name: builder, default: golang}]\n":                                            true,
		"- {op: add, path: /spec/engine, value: 'acme/db:1'}":                                              true,
		`[{"op":"add","path":"/spec/engine","value":"acme/db:1"}]`:                                         true,
	} {
		if got := mayPatchImage(patch); got != want {
			t.Errorf("%q: got %t", patch, got)
		}
	}
}
