package kustomize

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestMain(m *testing.M) {
	worker.Serve(Task)
	testkit.SeedProperties()
	os.Exit(m.Run())
}

type field struct {
	name  string
	value *rapid.Generator[string]
}

func oneOf(values ...string) *rapid.Generator[string] { return rapid.SampledFrom(values) }

// mapOf gives JSON with some of the fields.
func mapOf(fields ...field) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		var entries []string
		for _, f := range fields {
			if rapid.Bool().Draw(t, "has "+f.name) {
				entries = append(entries, `"`+f.name+`":`+f.value.Draw(t, f.name))
			}
		}
		return "{" + strings.Join(entries, ",") + "}"
	})
}

func listOf(item *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(item, 0, 3), func(items []string) string { return "[" + strings.Join(items, ",") + "]" })
}

// sometimes gives one of the odd values in place of every thirtieth.
func sometimes(usual *rapid.Generator[string], odd ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		if rapid.IntRange(0, 29).Draw(t, "oddity") == 17 {
			return oneOf(odd...).Draw(t, "odd")
		}
		return usual.Draw(t, "usual")
	})
}

func fluxSpecs() *rapid.Generator[string] {
	word := sometimes(oneOf(`"a"`, `"b"`, `""`, `"1.10"`), "1.1", "true", "[]")
	target := mapOf(
		field{"group", word}, field{"version", word}, field{"kind", word}, field{"name", word}, field{"namespace", word},
		field{"labelSelector", word}, field{"annotationSelector", word}, field{"Kind", word},
	)
	component := sometimes(oneOf(`"part"`, `"./part"`, `"absent"`),
		`"/part"`, `"https://example.test/a"`, `"Git@example.test:a"`, `"gh:a/b"`, `"github.com/a/b"`, `"file:///part"`, "1")
	return mapOf(
		field{"targetNamespace", word}, field{"namePrefix", word}, field{"nameSuffix", word},
		field{"patches", sometimes(listOf(mapOf(field{"patch", oneOf(`"a: b\n"`)}, field{"target", target}, field{"path", word})), "{}", `["a"]`)},
		field{"patchesStrategicMerge", listOf(oneOf(`{"kind":"A","metadata":{"name":"a"}}`))},
		field{"patchesJson6902", listOf(rapid.Map(target, func(target string) string {
			return `{"patch":[{"op":"add","path":"/a","value":{"b":1}}],"target":` + target + "}"
		}))},
		field{"images", listOf(mapOf(field{"name", word}, field{"newName", word}, field{"newTag", word}, field{"digest", word}, field{"tagSuffix", word}))},
		field{"components", listOf(component)}, field{"ignoreMissingComponents", oneOf("true", "false")},
		field{"buildMetadata", listOf(oneOf(`"originAnnotations"`, `"transformerAnnotations"`))},
	)
}

func ourTop(t *rapid.T, dir, object string) (text string, faults fault.List) {
	from, err := source.Open(dir, source.Packing{})
	if err != nil {
		t.Fatal(err)
	}
	flux := &Flux{Object: yamledit.Roots(object, yamledit.NoLimits())[0], Locate: func(*yamledit.Node) transform.Place { return transform.Place{} }}
	v := newDisk(&Builder{}, Request{Source: from, Flux: flux}).newView(nil)
	if err := v.generate(context.Background(), v.path(".")); err != nil && !v.faults.Failed() {
		t.Fatal(err)
	}
	return v.topText, v.faults
}

func TestTopEqualsFlux(t *testing.T) {
	var dirs []string
	for _, own := range []string{
		"", "-- kustomization.yml --\nresources: [a.yaml]\nunknown: 1\n",
		`-- Kustomization --
{resources: [a.yaml], namespace: own, namePrefix: own-, nameSuffix: -own, components: [part], buildMetadata: [managedByLabel],
  patches: [{patch: own}], images: [{name: a, newName: own, newTag: own}, {name: b, digest: own}, {name: a, newTag: second}]}`,
	} {
		dirs = append(dirs, testkit.WriteTree(t, "-- a.yaml --\n{apiVersion: v1, kind: A, metadata: {name: a}}\n-- part/kustomization.yaml --\n"+own))
	}
	rapid.Check(t, func(t *rapid.T) {
		dir, object := dirs[rapid.IntRange(0, len(dirs)-1).Draw(t, "folder")], `{"kind":"Kustomization","spec":`+fluxSpecs().Draw(t, "spec")+"}"
		var parsed unstructured.Unstructured
		if err := json.Unmarshal([]byte(object), &parsed); err != nil {
			t.Fatal(err)
		}
		var got, want types.Kustomization
		fromFlux, _, _, refusal := fluxkustomize.NewGenerator("", parsed).GenerateManifest(dir)
		if err := yaml.Unmarshal(fromFlux, &want); err != nil {
			t.Fatal(err)
		}
		for _, component := range want.Components {
			if _, err := os.Stat(filepath.Join(dir, component)); err != nil {
				refusal = err // Flux leaves that to its build.
			}
		}
		text, faults := ourTop(t, dir, object)
		if faults.Failed() != (refusal != nil) {
			t.Fatalf("we report %v, and Flux %v", faults, refusal)
		}
		if err := yaml.Unmarshal([]byte(text), &got); err != nil || refusal == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("%v: got\n%s\nwant\n%s", err, text, fromFlux)
		}
	})
}
