// Command docgen writes the fields of a CRD into a page of the manual, below the page's marker.
//
//	docgen CRD PAGE
package main

//go:generate go run . ../../../deploy/sidecar/flux-transform.dev_sourcetransforms.yaml ../../../docs/api.md

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const marker = "<!-- All below is written by \"make generate\", from the comments in api/v1alpha1. -->\n"

// borrowed are the fields whose types are Flux's or Kubernetes', and are documented there.
var borrowed = []string{"spec.build.images", "spec.build.patches", "status.artifact", "status.conditions"}

// schema is the part of OpenAPI that the page shows.
type schema struct {
	Description          string
	Type                 string
	Enum, Required       []string
	Properties           map[string]schema
	Items                *schema
	AdditionalProperties *schema
}

type definition struct {
	Spec struct {
		Versions []struct {
			Schema struct{ OpenAPIV3Schema schema }
		}
	}
}

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func run(crdPath, pagePath string) error {
	data, err := os.ReadFile(crdPath)
	if err != nil {
		return err
	}
	var crd definition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return err
	}
	if len(crd.Spec.Versions) != 1 {
		return fmt.Errorf("%s has %d versions, and the page has room for one", crdPath, len(crd.Spec.Versions))
	}
	old, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	prose, _, found := strings.Cut(string(old), marker)
	if !found {
		return fmt.Errorf("%s lacks the line %s", pagePath, marker)
	}
	p := page{tables: map[string]map[string]schema{}}
	for _, name := range []string{"spec", "status"} {
		p.addTable(name, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[name])
	}
	return os.WriteFile(pagePath, []byte(prose+marker+p.text.String()), 0o644)
}

type page struct {
	text strings.Builder
	// tables has the fields of each path so far, so that a type that is used twice is shown once.
	tables map[string]map[string]schema
}

// addTable describes an object, and then the objects in it.
func (p *page) addTable(path string, object schema) {
	fmt.Fprintf(&p.text, "\n### %s\n\n", path)
	for earlier, fields := range p.tables {
		if reflect.DeepEqual(fields, object.Properties) {
			fmt.Fprintf(&p.text, "As in `%s`.\n", earlier)
			return
		}
	}
	p.tables[path] = object.Properties
	p.text.WriteString("| Field | Type | Meaning |\n|---|---|---|\n")
	names := slices.Sorted(maps.Keys(object.Properties))
	for _, name := range names {
		field := object.Properties[name]
		kind := field.kind()
		if slices.Contains(object.Required, name) {
			kind += ", required"
		}
		meaning := strings.NewReplacer("\n", " ", "|", `\|`, "$", `\$`, `\`, `\\`).Replace(field.Description)
		fmt.Fprintf(&p.text, "| `%s` | %s | %s |\n", name, kind, meaning)
	}
	for _, name := range names {
		field := object.Properties[name]
		if field.Items != nil {
			field = *field.Items
		}
		if field.Properties != nil && !slices.Contains(borrowed, path+"."+name) {
			p.addTable(path+"."+name, field)
		}
	}
}

func (s schema) kind() string {
	switch {
	case s.Enum != nil:
		return "`" + strings.Join(s.Enum, "` or `") + "`"
	case s.Items != nil:
		return "list of " + s.Items.kind()
	case s.AdditionalProperties != nil:
		return "map of " + s.AdditionalProperties.kind()
	default:
		return s.Type
	}
}
