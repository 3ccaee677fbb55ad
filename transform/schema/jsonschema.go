package schema

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// jsonSchema is the part of JSON Schema and OpenAPI that decides a type.
type jsonSchema struct {
	Types       typeNames              `yaml:"type"`
	Format      string                 `yaml:"format"`
	Properties  map[string]*jsonSchema `yaml:"properties"`
	Additional  *jsonSchema            `yaml:"additionalProperties"`
	Items       *jsonSchema            `yaml:"items"`
	AnyOf       []*jsonSchema          `yaml:"anyOf"`
	OneOf       []*jsonSchema          `yaml:"oneOf"`
	AllOf       []*jsonSchema          `yaml:"allOf"`
	Ref         string                 `yaml:"$ref"`
	Definitions map[string]*jsonSchema `yaml:"definitions"`
	Defs        map[string]*jsonSchema `yaml:"$defs"`
	IntOrString bool                   `yaml:"x-kubernetes-int-or-string"`
	Embedded    bool                   `yaml:"x-kubernetes-embedded-resource"`
	Kinds       []struct {
		Group, Version, Kind string
	} `yaml:"x-kubernetes-group-version-kind"`
}

// UnmarshalYAML accepts true, false and tuples as schemas that say nothing.
func (s *jsonSchema) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	type fields jsonSchema
	return node.Decode((*fields)(s))
}

type typeNames []string

// UnmarshalYAML accepts one name or a list of them.
func (names *typeNames) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*names = typeNames{node.Value}
		return nil
	}
	return node.Decode((*[]string)(names))
}

var kindsByTypeNames = map[string]Kind{
	"string": String, "integer": Integer, "number": Number, "integer number": Number, "boolean": Boolean,
	"integer string": IntOrString, "number string": IntOrString, "array": List, "object": Object,
}

func (s *jsonSchema) kind() Kind {
	names := slices.Clone(s.Types)
	if len(names) == 0 {
		for _, option := range slices.Concat(s.AnyOf, s.OneOf) {
			if option == nil || len(option.Types) == 0 {
				names = nil
				break
			}
			names = append(names, option.Types...)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "null" })
	slices.Sort(names)
	kind := kindsByTypeNames[strings.Join(slices.Compact(names), " ")]
	switch {
	case s.IntOrString, s.Format == "int-or-string":
		return IntOrString
	case kind == String && s.Format == "byte":
		return Base64
	case len(names) == 0 && len(s.Properties) > 0:
		return Object
	default:
		return kind
	}
}

// objectType converts the schema of a whole object.
func (s *jsonSchema) objectType() *Type {
	c := converter{root: s, done: map[*jsonSchema]*Type{}}
	return withFields(c.convert(s), anyObject())
}

type converter struct {
	root *jsonSchema
	done map[*jsonSchema]*Type
}

func (c converter) convert(s *jsonSchema) *Type {
	if known, ok := c.done[s]; ok || s == nil {
		return known
	}
	c.done[s] = nil // A reference that leads only to itself says nothing.
	if target := c.referenced(s); target != nil {
		c.done[s] = c.convert(target)
		return c.done[s]
	}

	t := &Type{kind: s.kind(), fields: map[string]*Type{}}
	c.done[s] = t
	if t.kind == List {
		t.elem = c.convert(s.Items)
	}
	if t.kind != Object {
		return t
	}
	t.elem = c.convert(s.Additional)
	for name, property := range s.Properties {
		t.fields[name] = c.convert(property)
	}
	// CRDs leave the fields of a template's metadata out.
	if metadata := t.fields["metadata"]; metadata.Kind() == Object && metadata.elem == nil {
		t.fields["metadata"] = withFields(anyObject().Field("metadata"), metadata)
	}
	if s.Embedded {
		maps.Copy(t.fields, anyObject().fields)
	}
	return t
}

// referenced returns the schema that s merely points to, within its own file.
func (c converter) referenced(s *jsonSchema) *jsonSchema {
	if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok {
		return c.root.Definitions[name]
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		return c.root.Defs[name]
	}
	if len(s.AllOf) == 1 && s.kind() == Unknown {
		return s.AllOf[0]
	}
	return nil
}

// withFields returns an object type with the fields of both; those of over win.
func withFields(base, over *Type) *Type {
	merged := &Type{kind: Object, fields: map[string]*Type{}, elem: base.Elem()}
	if base != nil {
		maps.Copy(merged.fields, base.fields)
	}
	maps.Copy(merged.fields, over.fields)
	return merged
}
