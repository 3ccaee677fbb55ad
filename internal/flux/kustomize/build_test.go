package kustomize

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const objectHead = "apiVersion: a.test/v1\nkind: X\nmetadata: {name: a}\n"

// builderOf returns a function that builds a folder of an archive, always in the same worker.
func builderOf(t *testing.T, archive string) func(dir string) (*Built, fault.List) {
	t.Helper()
	root, pool := tree.Resolve(testkit.WriteTree(t, archive)), worker.NewPool(1)
	t.Cleanup(pool.Close)
	files, err := source.Open(root, source.Packing{})
	if err != nil {
		t.Fatal(err)
	}
	return func(dir string) (*Built, fault.List) {
		return (&Builder{Workers: pool, Base: root}).Build(t.Context(), Request{Source: files, Dir: dir, Substitutes: true})
	}
}

func TestACustomSchemaServesItsOwnBuildOnly(t *testing.T) {
	const (
		pod     = "---\n{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: %[1]s}]}}\n"
		objects = objectHead + "list: [{name: %[1]s}]\n" + pod
		patched = "resources: [../a.yaml]\npatches: [{path: ../b.yaml}]\n"
	)
	build := builderOf(t, "-- a.yaml --\n"+fmt.Sprintf(objects, "a")+"-- b.yaml --\n"+fmt.Sprintf(objects, "b")+
		"-- plain/kustomization.yaml --\n"+patched+
		"-- custom/kustomization.yaml --\n"+patched+"openapi: {path: schema.json}\n"+
		"-- overlay/kustomization.yaml --\nresources: [../custom]\n"+
		"-- broken/kustomization.yaml --\n"+patched+"openapi: {path: schema.json}\n-- broken/schema.json --\n{\"definitions\": 1}\n"+
		"-- unknown/kustomization.yaml --\n"+patched+"openapi: {version: v0}\n"+`-- custom/schema.json --
{"definitions": {"x": {"x-kubernetes-group-version-kind": [{"group": "a.test", "version": "v1", "kind": "X"}], "properties": {
  "list": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}
`)
	// A Pod's containers are always merged, and the other list only by the custom schema.
	items := map[string]int{"plain": 3, "custom": 4, "overlay": 4}
	for i, dir := range strings.Fields("custom plain overlay plain broken plain unknown custom plain") {
		built, faults := build(dir)
		got := 0
		if built != nil {
			got = strings.Count(built.Text(), "- name:")
		}
		if got != items[dir] {
			t.Errorf("build %d, of %s: got %d items, want %d: %v", i, dir, got, items[dir], faults)
		}
	}
}

func TestAPlaceholderKeepsTheQuotesOfTheSourceThatWins(t *testing.T) {
	const plain, quoted = "${V}", `"${V}"`
	for _, c := range []struct{ base, patch string }{{plain, quoted}, {quoted, plain}} {
		patch := objectHead + "patched: " + c.patch + "\n"
		for form, entry := range map[string]string{
			"a file":       "{path: patch.yaml}",
			"inline":       "{patch: " + yamledit.Quote(patch) + "}",
			"a JSON patch": "{target: {kind: X}, patch: " + yamledit.Quote("- op: replace\n  path: /patched\n  value: "+c.patch) + "}",
		} {
			built, faults := builderOf(t, "-- kustomization.yaml --\nresources: [a.yaml]\npatches: ["+entry+"]\n-- patch.yaml --\n"+patch+
				"-- a.yaml --\n"+objectHead+"kept: "+c.base+"\npatched: "+c.base+"\n")(".")
			if len(faults) > 0 {
				t.Fatalf("%s: %v", form, faults)
			}
			if text := built.Text(); !strings.Contains(text, "kept: "+c.base+"\n") || !strings.Contains(text, "patched: "+c.patch+"\n") {
				t.Errorf("%s with %s: got\n%s", form, c.patch, text)
			}
		}
	}
}

func TestAnUndefinedVariableIsReportedAtItsPlaceholderInTheSource(t *testing.T) {
	for value, want := range map[string][]string{
		"${A}":                        {"4:4"},
		`"é ${A} \t ${B}"`:            {"4:7", "4:15"},
		"'it''s ${A}${B}'":            {"4:11", "4:15"},
		"|\n    x ${A}\n\n      ${B}": {"5:7", "7:7"},
		">-\n  x ${A}\n  ${B} y":      {"5:5", "6:3"},
	} {
		built, faults := builderOf(t, "-- a.yaml --\n"+objectHead+"v: "+value+"\n")(".")
		if built == nil {
			t.Fatalf("%s: %v", value, faults)
		}
		var got []string
		for _, d := range built.Transform(t.Context(), built.Text(), transform.Options{Always: true}).Diagnostics {
			got = append(got, strings.TrimPrefix(d.Position(), "a.yaml:"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", value, got, want)
		}
	}
}

func TestAFailedBuildNamesItsCauseAndNoSecret(t *testing.T) {
	const own = "-- kustomization.yaml --\n"
	for _, c := range []struct{ archive, position, message string }{
		{own + "resources:\n- absent.yaml\n", "kustomization.yaml:2:3", "absent.yaml does not exist"},
		{own + "resources:\n- ../up.yaml\n", "kustomization.yaml:2:3", "outside the root"},
		{own + "resources:\n- a.yaml\n-- .sourceignore --\na.yaml\n-- a.yaml --\n" + objectHead, "kustomization.yaml:2:3", "listed in .sourceignore"},
		{"-- a.yaml --\n" + objectHead + "---\nkind: X\n", "a.yaml:5:1", "not a Kubernetes object"},
		{"-- a.yaml --\n" + objectHead + "ports: {80: web}\n", "a.yaml:4:9", "a key that is not a string"},
		{own + "secretGenerator:\n- {name: twice, literals: [k=hunter22, k=hunter22]}\n", "kustomization.yaml:2:10", "repeats the key"},
	} {
		built, faults := builderOf(t, c.archive)(".")
		if built != nil || len(faults) != 1 {
			t.Errorf("%s: got %v", c.message, faults)
		} else if d := faults[0]; d.Position() != c.position || !strings.Contains(d.Message, c.message) || strings.Contains(d.Error(), "hunter22") {
			t.Errorf("got %v, want %q at %s", d, c.message, c.position)
		}
	}
}
