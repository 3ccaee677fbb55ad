package config_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestPublishedSchemaAgreesWithLoad(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../docs/flux-transform.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		"{version: 1, path: a, substitute: {A: 1.10, B: true}, envPrefix: [A_, B_], limits: {depth: 9}}":     true,
		"{images: {mirror: {docker.io: m.test}, skipImage: a}, targets: [{name: a, path: [a], seal: true}]}": true,
		"{registry: m.test}":                    false,
		"{undefined: skip}":                     false,
		"{mode: paint}":                         false,
		"{seal: [true]}":                        false,
		"{targets: [{path: a}]}":                false,
		"{targets: [{name: a, path: a, x: y}]}": false,
		"{images: {registry: m.test, host: m}}": false,
	} {
		encoded, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		if err != nil {
			t.Fatal(err)
		}
		_, faults := config.Load(filepath.Join(testkit.WriteTree(t, "-- c.yaml --\n"+text), "c.yaml"))
		if err := schema.Validate(document); (err == nil) != valid || (faults == nil) != valid {
			t.Errorf("%s: the schema says %v, Load says %v", text, err, faults)
		}
	}
}
