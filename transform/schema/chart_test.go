package schema_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform/schema"
)

// checkKinds takes paths with a dot between steps, and [] for a list's items.
func checkKinds(t *testing.T, root *schema.Type, want map[string]schema.Kind) {
	t.Helper()
	for path, kind := range want {
		typ := root
		for step := range strings.SplitSeq(path, ".") {
			if step == "[]" {
				typ = typ.Elem()
			} else {
				typ = typ.Field(step)
			}
		}
		if typ.Kind() != kind {
			t.Errorf("%s has the kind %d, want %d", path, typ.Kind(), kind)
		}
	}
}

func TestForValues(t *testing.T) {
	const text = `{
	  "$defs": {"a/b": {"type": "integer"}, "loop": {"$ref": "#/$defs/loop"}},
	  "properties": {
	    "escaped": {"$ref": "#/$defs/a~1b"}, "loop": {"$ref": "#/$defs/loop"}, "self": {"allOf": [{"$ref": "#"}]},
	    "nullable": {"type": ["string", "null"]}, "mixed": {"type": ["string", "integer"]},
	    "optional": {"anyOf": [{"type": "null"}, {"type": "array", "items": {"type": "boolean"}}]},
	    "open": {"anyOf": [{"type": "string"}, {}]},
	    "all": {"allOf": [{"properties": {"a": {"type": "number"}}}, {"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}}]},
	    "one": {"oneOf": [
	      {"properties": {"same": {"type": "string"}, "other": {"type": "string"}, "own": {"type": "boolean"}, "free": {"type": "string"}}},
	      {"properties": {"same": {"type": "string"}, "other": {"type": "number"}, "free": true}, "additionalProperties": false}]},
	    "map": {"patternProperties": {"^n": {"type": "number"}}, "additionalProperties": {"type": "string"}},
	    "near": {"$ref": "dir/near.json#/x"}, "far": {"$ref": "https://example.test/far.json"}, "gone": {"$ref": "#/none"}
	  }}`
	values, err := schema.ForValues([]byte(text), func(url string) ([]byte, error) {
		if url == "file:///dir/near.json" {
			return []byte(`{"x": {"$ref": "#/y"}, "y": {"type": "boolean"}}`), nil
		}
		return nil, fs.ErrNotExist
	})
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "far.json") || !strings.Contains(err.Error(), "#/none") {
		t.Errorf("got the error %v", err)
	}
	checkKinds(t, values, map[string]schema.Kind{
		"escaped": schema.Integer, "loop": schema.Unknown, "self.self.escaped": schema.Integer, "nullable": schema.String, "mixed": schema.Unknown,
		"optional.[]": schema.Boolean, "open": schema.Unknown, "all.a": schema.Integer, "all.b": schema.String,
		"one.same": schema.String, "one.other": schema.Unknown, "one.own": schema.Boolean, "one.free": schema.Unknown,
		"map.n1": schema.Number, "map.x": schema.String, "near": schema.Boolean, "far": schema.Unknown, "gone": schema.Unknown, "absent.x": schema.Unknown,
	})

	sub, err := schema.ForValues([]byte(`{"properties": {"c": {"type": "string"}, "global": {"type": "object", "properties": {"g": {"type": "integer"}}}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	checkKinds(t, schema.WithSubchart(values, "all", sub), map[string]schema.Kind{
		"all.a": schema.Integer, "all.c": schema.String, "global.g": schema.Integer, "escaped": schema.Integer,
	})
	checkKinds(t, schema.WithSubchart(nil, "sub", sub), map[string]schema.Kind{"sub.c": schema.String, "c": schema.Unknown})
}

func TestForValuesWithReferencesThatDouble(t *testing.T) {
	text := []byte(`{"$ref": "#/d60", "d0": {"properties": {"a": {"$ref": "#"}, "b": {"type": "string"}}}`)
	for i := range 60 {
		text = fmt.Appendf(text, `, "d%d": {"anyOf": [{"$ref": "#/d%d"}, {"$ref": "#/d%[2]d"}]}`, i+1, i)
	}
	values, err := schema.ForValues(append(text, '}'), nil)
	if err != nil {
		t.Fatal(err)
	}
	checkKinds(t, values, map[string]schema.Kind{strings.Repeat("a.", 40) + "b": schema.String})
}

func TestForValuesOfRealCharts(t *testing.T) {
	charts := os.Getenv("FLUX_TRANSFORM_CHARTS")
	if charts == "" {
		t.Skip("FLUX_TRANSFORM_CHARTS is not set")
	}
	load := func(url string) ([]byte, error) {
		_, name, _ := strings.Cut(url, "/library/")
		return os.ReadFile(filepath.Join(charts, "app-template/charts", name))
	}
	for chart, want := range map[string]map[string]schema.Kind{
		"traefik": {"image.tag": schema.String, "deployment.replicas": schema.Integer},
		"velero":  {"image.tag": schema.String, "metrics.enabled": schema.Boolean},
		"app-template": {
			"controllers.main.replicas": schema.Integer, "controllers.main.containers.app.image.repository": schema.String,
			"persistence.data.enabled": schema.Boolean, "persistence.data.existingClaim": schema.String,
		},
	} {
		data, err := os.ReadFile(filepath.Join(charts, chart, "values.schema.json"))
		if err != nil {
			t.Fatal(err)
		}
		values, err := schema.ForValues(data, load)
		if err != nil {
			t.Errorf("%s: %v", chart, err)
		}
		checkKinds(t, values, want)
	}
}
