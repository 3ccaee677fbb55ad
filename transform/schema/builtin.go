package schema

import (
	_ "embed"
	"strings"
	"sync"
)

// builtinText has two sorts of line:
//
//	kind API-VERSION KIND TYPE
//	type NAME FIELD=TYPE...
//
// A TYPE is a letter of scalarTypes, []TYPE for a list, {}TYPE for a map, or
// the NAME of a type line.
//
//go:embed builtin.txt
var builtinText string

var scalarTypes = map[string]*Type{
	"s": {kind: String}, "y": {kind: Base64}, "i": {kind: Integer}, "n": {kind: Number},
	"b": {kind: Boolean}, "x": {kind: IntOrString}, "?": nil,
}

// table decodes a type line only when a kind that uses it is asked for.
type table struct {
	kinds map[string][]entry
	lines map[string]string

	mu      sync.Mutex
	decoded map[string]*Type
}

var builtin = sync.OnceValue(func() *table {
	t := &table{kinds: map[string][]entry{}, lines: map[string]string{}, decoded: map[string]*Type{}}
	for line := range strings.Lines(builtinText) {
		sort, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		name, rest, _ := strings.Cut(rest, " ")
		switch sort {
		case "type":
			t.lines[name] = rest
		case "kind":
			kind, expression, _ := strings.Cut(rest, " ")
			group, version := splitAPIVersion(name)
			load := sync.OnceValue(func() *Type { return t.load(expression) })
			t.kinds[kindKey(kind)] = append(t.kinds[kindKey(kind)], entry{group: group, version: version, load: load})
		}
	}
	return t
})

// anyObject is the type of what all objects share: apiVersion, kind and metadata.
var anyObject = sync.OnceValue(func() *Type { return builtin().load("meta/v1.PartialObjectMetadata") })

func (t *table) load(expression string) *Type {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.decode(expression)
}

func (t *table) decode(expression string) *Type {
	if scalar, ok := scalarTypes[expression]; ok {
		return scalar
	}
	if elem, ok := strings.CutPrefix(expression, "[]"); ok {
		return &Type{kind: List, elem: t.decode(elem)}
	}
	if elem, ok := strings.CutPrefix(expression, "{}"); ok {
		return &Type{kind: Object, elem: t.decode(elem)}
	}
	if known, ok := t.decoded[expression]; ok {
		return known
	}
	object := &Type{kind: Object, fields: map[string]*Type{}}
	t.decoded[expression] = object
	for field := range strings.FieldsSeq(t.lines[expression]) {
		name, fieldType, _ := strings.Cut(field, "=")
		object.fields[name] = t.decode(fieldType)
	}
	return object
}
