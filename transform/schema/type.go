// Package schema knows the type of each field of a Kubernetes object.
//
// Every built-in Kubernetes kind, every Flux kind and Gateway API are
// embedded, and nothing is ever fetched. A [Catalog] adds more, from
// CustomResourceDefinitions or JSON schemas. A kind that nobody knows still
// has typed object metadata.
package schema

//go:generate go -C ../../tools/schemagen run . ../../transform/schema/builtin.txt

// Kind is the sort of value that a field holds.
type Kind uint8

// The kinds of value.
const (
	Unknown Kind = iota
	String
	// Base64 is a string that holds encoded bytes, such as an entry of Secret.data.
	Base64
	Integer
	Number
	Boolean
	// IntOrString is also the kind of a quantity.
	IntOrString
	List
	Object
)

// Type describes a value and what it contains. It is immutable. A nil *Type
// stands for a value of which nothing is known, and its methods work.
type Type struct {
	kind   Kind
	fields map[string]*Type
	elem   *Type
	// chart, if set, stands in for fields and elem.
	chart *chartType
	// isPartial is set for an object whose schema has a $ref that was not followed.
	isPartial bool
}

// Kind returns the sort of value that t describes.
func (t *Type) Kind() Kind {
	if t == nil {
		return Unknown
	}
	return t.kind
}

// Field returns the type of an object's field or of a map's entry.
func (t *Type) Field(name string) *Type {
	if t != nil && t.chart != nil {
		return t.chart.field(name)
	}
	if t.Kind() != Object {
		return nil
	}
	if field, ok := t.fields[name]; ok {
		return field
	}
	return t.elem
}

// Elem returns the type of a list's items or of a map's entries.
func (t *Type) Elem() *Type {
	if t == nil {
		return nil
	}
	if t.chart != nil {
		return t.chart.elem()
	}
	return t.elem
}
