package schema

import (
	"regexp"
	"sync"
)

// jsonTypes is a set of JSON's types. Null is left out, since it only unsets a value.
type jsonTypes uint8

const (
	jsonString jsonTypes = 1 << iota
	jsonInteger
	jsonFraction
	jsonBoolean
	jsonArray
	jsonObject
	anyJSON = 1<<iota - 1
)

var (
	jsonTypesByName = map[string]jsonTypes{
		"string": jsonString, "integer": jsonInteger, "number": jsonInteger | jsonFraction, "boolean": jsonBoolean, "array": jsonArray, "object": jsonObject,
	}
	// Where a chart takes several types, the kind is Unknown and the author's quotes decide.
	kindsByJSONTypes = map[jsonTypes]Kind{
		jsonString: String, jsonInteger: Integer, jsonInteger | jsonFraction: Number, jsonBoolean: Boolean, jsonArray: List, jsonObject: Object,
	}
)

// constraint is what a JSON schema demands of a value's type. A nil one demands nothing.
// Schemas can be recursive, so those of fields are combined only when a field is asked for.
type constraint struct {
	// types takes account of allOf and anyOf.
	types        jsonTypes
	allOf, anyOf []*constraint

	fields        map[string]*constraint
	patterns      map[*regexp.Regexp]*constraint
	others, items *constraint
}

func (c *constraint) allowed() jsonTypes {
	if c == nil {
		return anyJSON
	}
	return c.types
}

// narrow takes from c's types those that allOf or anyOf rule out.
func (c *constraint) narrow() *constraint {
	for _, part := range c.allOf {
		c.types &= part.allowed()
	}
	var inAny jsonTypes
	for _, option := range c.anyOf {
		inAny |= option.allowed()
	}
	if len(c.anyOf) > 0 {
		c.types &= inAny
	}
	return c
}

// inside returns the constraint on a child, given that the value is of the container's type. own
// returns what one schema, without its allOf and anyOf, demands of the child.
func (c *constraint) inside(container jsonTypes, own func(*constraint) []*constraint) *constraint {
	done := map[*constraint]*constraint{nil: nil}
	var descend func(*constraint) *constraint
	descend = func(outer *constraint) *constraint {
		if known, ok := done[outer]; ok {
			return known
		}
		inner := &constraint{}
		done[outer] = inner
		if outer.types&container == 0 {
			return inner
		}
		inner.types, inner.allOf = anyJSON, own(outer)
		for _, part := range outer.allOf {
			inner.allOf = append(inner.allOf, descend(part))
		}
		for _, option := range outer.anyOf {
			inner.anyOf = append(inner.anyOf, descend(option))
		}
		return inner.narrow()
	}
	return descend(c)
}

// chartType is the part of a Type that comes from a chart's schema.
type chartType struct {
	*constraint
	elem func() *Type
}

func (c *constraint) asType() *Type {
	if c == nil {
		return nil
	}
	return &Type{kind: kindsByJSONTypes[c.types], chart: &chartType{c, sync.OnceValue(func() *Type {
		if c.types == jsonArray {
			return c.inside(jsonArray, func(c *constraint) []*constraint { return []*constraint{c.items} }).asType()
		}
		return c.inside(jsonObject, func(c *constraint) []*constraint { return []*constraint{c.others} }).asType()
	})}}
}

func (t *chartType) field(name string) *Type {
	isDeclared := false
	field := t.inside(jsonObject, func(c *constraint) (found []*constraint) {
		if field, ok := c.fields[name]; ok {
			found = append(found, field)
		}
		for pattern, field := range c.patterns {
			if pattern.MatchString(name) {
				found = append(found, field)
			}
		}
		if found == nil {
			return []*constraint{c.others}
		}
		isDeclared = true
		return found
	})
	if !isDeclared && t.types != jsonArray {
		return t.elem()
	}
	return field.asType()
}
