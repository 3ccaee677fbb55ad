// Command docgen writes the fields of a CRD into a page of the manual, below the page's marker.
//
//	docgen CRD PAGE
package main

//go:generate go run . ../../../deploy/sidecar/flux-transform.dev_sourcetransforms.yaml ../../../docs/api.md

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const marker = "<!-- All below is written by \"make generate\", from the comments in api/v1alpha1. -->\n"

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
	top := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	page := prose + marker + table("spec", top["spec"]) + table("status", top["status"]) + table("status.counts", top["status"].Properties["counts"])
	return os.WriteFile(pagePath, []byte(page), 0o644)
}

// table describes the fields of an object. Those of the objects in it are only named.
func table(path string, object schema) string {
	var text strings.Builder
	text.WriteString("\n### " + path + "\n\n| Field | Type | Meaning |\n|---|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		kind := field.kind()
		if slices.Contains(object.Required, name) {
			kind += ", required"
		}
		_, meaning, _ := strings.Cut(field.Description, " ") // A doc comment starts with the name.
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", name, kind, strings.NewReplacer("\n", " ", "|", `\|`).Replace(meaning))
	}
	return text.String()
}

func (s schema) kind() string {
	switch {
	case s.Enum != nil:
		return "`" + strings.Join(s.Enum, "` or `") + "`"
	case s.Items != nil:
		return "list of " + s.Items.kind()
	case s.Properties != nil:
		return "{`" + strings.Join(slices.Sorted(maps.Keys(s.Properties)), "`, `") + "`}"
	case s.AdditionalProperties != nil:
		return "map of " + s.AdditionalProperties.kind()
	default:
		return s.Type
	}
}
