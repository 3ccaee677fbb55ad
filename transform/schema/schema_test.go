package schema_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform/schema"
)

func kindAt(t *schema.Type, path string) schema.Kind {
	for step := range strings.SplitSeq(path, ".") {
		if step == "[]" {
			t = t.Elem()
		} else {
			t = t.Field(step)
		}
	}
	return t.Kind()
}

func TestEmbedded(t *testing.T) {
	for query, want := range map[string]schema.Kind{
		"v1 Secret data.a": schema.Base64,
		"v1 Pod spec.containers.[].resources.limits.cpu":                           schema.IntOrString,
		"v1 Pod spec.volumes.[].configMap.name":                                    schema.String,
		"batch/v1 CronJob spec.jobTemplate.spec.template.metadata.labels.a":        schema.String,
		"apiregistration.k8s.io/v1 APIService spec.versionPriority":                schema.Integer,
		"source.toolkit.fluxcd.io/v1beta2 OCIRepository spec.interval":             schema.String,
		"kustomize.toolkit.fluxcd.io/v1 Kustomization spec.postBuild.substitute.a": schema.String,
		"helm.toolkit.fluxcd.io/v2 HelmRelease spec.values.a":                      schema.Unknown,
		"notification.toolkit.fluxcd.io/v1beta3 Provider spec.channel":             schema.String,
		"image.toolkit.fluxcd.io/v1 ImagePolicy spec.policy.semver.range":          schema.String,
		"image.toolkit.fluxcd.io/v1 ImageUpdateAutomation spec.suspend":            schema.Boolean,
		"source.extensions.fluxcd.io/v1beta1 ArtifactGenerator spec.sources":       schema.List,
		"gateway.networking.k8s.io/v1 HTTPRoute spec.hostnames.[]":                 schema.String,
		"autoscaling/v2beta2 HorizontalPodAutoscaler spec.metrics":                 schema.List,
		" Deployment spec.replicas":                                                schema.Integer,
		"a.test/v1 Deployment spec.replicas":                                       schema.Unknown,
	} {
		parts := strings.Split(query, " ")
		if got := kindAt(schema.Lookup(parts[0], parts[1]), parts[2]); got != want {
			t.Errorf("%s: got %d, want %d", query, got, want)
		}
	}
}

func TestJSONSchemas(t *testing.T) {
	const text = `{"additionalProperties": false, "properties": {"spec": {"$ref": "#/definitions/spec"}}, "definitions": {
		"loop": {"$ref": "#/definitions/loop"},
		"spec": {"type": "object", "properties": {
			"id": {"type": ["string", "null"]}, "port": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
			"either": {"anyOf": [{"type": "string"}, {"type": "object"}]},
			"loop": {"$ref": "#/definitions/loop"}, "child": {"$ref": "#/definitions/spec"}}}}}`
	for _, name := range []string{"schemas/example.test/widget_v1.json", "schemas/widget_v1.json", "v1.35.0/widget-example-v1.json"} {
		var catalog schema.Catalog
		if err := catalog.AddJSONSchema(name, []byte(text)); err != nil {
			t.Fatal(err)
		}
		for path, want := range map[string]schema.Kind{
			"spec.child.child.id": schema.String, "spec.port": schema.IntOrString, "spec.either": schema.Unknown,
			"spec.loop": schema.Unknown, "metadata.labels.a": schema.String,
		} {
			if got := kindAt(schema.Lookup("example.test/v1", "Widget", &catalog), path); got != want {
				t.Errorf("%s, %s: got %d, want %d", name, path, got, want)
			}
		}
	}
	if err := new(schema.Catalog).AddJSONSchema("_definitions.json", []byte(text)); !errors.Is(err, schema.ErrNoKind) {
		t.Errorf("got %v for a schema of no kind", err)
	}
}

func TestCRDsInsideOtherDocuments(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: a.test, names: {kind: Widget},
		versions: [{name: v1, schema: {openAPIV3Schema: {properties: {id: {type: string}}}}}]}}`
	for _, text := range []string{"{kind: List, items: [" + crd + "]}", "[" + crd + "]", "kind: Other\n---\n" + crd} {
		var catalog schema.Catalog
		err := catalog.AddCRDs([]byte(text))
		if got := kindAt(schema.Lookup("a.test/v1", "Widget", &catalog), "id"); err != nil || got != schema.String {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}

func ExampleCatalog_AddCRDs() {
	var catalog schema.Catalog
	err := catalog.AddCRDs([]byte(`
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            size: {type: integer}
`))
	fmt.Println(err, schema.Lookup("example.com/v1beta1", "Widget", &catalog).Field("size").Kind() == schema.Integer)
	// Output: <nil> true
}
