package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

var kindsByTypeNames = map[string]Kind{
	"string": String, "integer": Integer, "number": Number, "integer number": Number, "boolean": Boolean,
	"integer string": IntOrString, "number string": IntOrString, "array": List, "object": Object,
}

// typeNames returns the names in a schema's type, which is one name or a list.
func typeNames(schema *yamledit.Node) []string {
	var names []string
	if types := schema.Get("type"); !types.IsNull() {
		for name := range types.Scalars() {
			names = append(names, name.Value)
		}
	}
	return names
}

func isTrue(n *yamledit.Node) bool { return n != nil && yamledit.Read(n.Value).Canonical == "true" }

// kindOf returns the kind of a schema in JSON Schema or OpenAPI. True, false and tuples say nothing.
func kindOf(schema *yamledit.Node) Kind {
	names := typeNames(schema)
	if len(names) == 0 {
		for _, option := range slices.Concat(schema.Get("anyOf").Items(), schema.Get("oneOf").Items()) {
			if typeNames(option) == nil {
				names = nil
				break
			}
			names = append(names, typeNames(option)...)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "null" })
	slices.Sort(names)
	kind, format := kindsByTypeNames[strings.Join(slices.Compact(names), " ")], schema.Get("format").Text()
	switch properties := schema.Get("properties"); {
	case isTrue(schema.Get("x-kubernetes-int-or-string")), format == "int-or-string":
		return IntOrString
	case kind == String && format == "byte":
		return Base64
	case len(names) == 0 && properties.Is(yamledit.Mapping) && len(properties.Content) > 0:
		return Object
	default:
		return kind
	}
}

// objectType converts the schema of a whole object.
func objectType(schema *yamledit.Node) *Type {
	c := &converter{root: schema, done: map[*yamledit.Node]*Type{}}
	t := withFields(c.convert(schema), anyObject())
	t.isPartial = c.isPartial
	return t
}

type converter struct {
	root      *yamledit.Node
	done      map[*yamledit.Node]*Type
	isPartial bool
}

func (c *converter) convert(schema *yamledit.Node) *Type {
	if known, ok := c.done[schema]; ok || schema.IsNull() {
		return known
	}
	t := &Type{kind: kindOf(schema)}
	if target := c.referenced(schema, t.kind); target != nil {
		c.done[schema] = nil // A reference that leads only to itself says nothing.
		c.done[schema] = c.convert(target)
		return c.done[schema]
	}

	c.done[schema] = t
	if t.kind == List {
		t.elem = c.convert(schema.Get("items"))
	}
	if t.kind != Object {
		return t
	}
	t.fields, t.elem = map[string]*Type{}, c.convert(schema.Get("additionalProperties"))
	for name, property := range schema.Get("properties").Entries() {
		t.fields[strings.Clone(name.Value)] = c.convert(property) // The name would keep the whole text alive.
	}
	// CRDs leave the fields of a template's metadata out.
	if metadata := t.fields["metadata"]; metadata.Kind() == Object && metadata.elem == nil {
		t.fields["metadata"] = withFields(anyObject().Field("metadata"), metadata)
	}
	if isTrue(schema.Get("x-kubernetes-embedded-resource")) {
		maps.Copy(t.fields, anyObject().fields)
	}
	return t
}

// referenced returns the schema that another merely points to, within its own file.
func (c *converter) referenced(schema *yamledit.Node, kind Kind) *yamledit.Node {
	if reference := schema.Get("$ref").Text(); reference != "" {
		if target, rest := c.root.Follow(kube.PointerSteps(reference)); strings.HasPrefix(reference+"/", "#/") && rest == nil {
			return target
		}
		c.isPartial = c.isPartial || schema.Key().Text() != "metadata" // Its type is known anyway.
	}
	if all := schema.Get("allOf").Items(); len(all) == 1 && kind == Unknown {
		return all[0]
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
