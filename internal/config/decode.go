package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// decoder fills structs by their JSON names. Unlike a decoder that goes
// through JSON, it keeps 1.10 as it is typed, and knows the line of each fault.
// It decodes over what is there: maps merge, and everything else is replaced.
type decoder struct {
	file string
	// locate, if set, gives places in place of file.
	locate func(*yamledit.Node) transform.Place
	// warnings are kept apart, since any fault stops the reading.
	faults, warnings fault.List
}

func (d *decoder) place(n *yamledit.Node) transform.Place {
	if d.locate != nil {
		return d.locate(n)
	}
	if n == nil {
		return fault.In(d.file)
	}
	place := fault.At(d.file, n.Position())
	place.Field = n.Path(nil)
	return place
}

func (d *decoder) fail(n *yamledit.Node, message, fix string) {
	d.faults.Error(d.place(n), rules.Config, message, fix)
}

func (d *decoder) decode(n *yamledit.Node, into reflect.Value) {
	read := yamledit.Read(n.Text())
	switch kind := into.Kind(); {
	case into.Type() == reflect.TypeFor[unread]():
	case kind == reflect.String && n.Is(yamledit.Scalar):
		into.SetString(n.Value)
	case n.IsNull():
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(n, into.Elem())
	case kind == reflect.Bool && read.Type == yamledit.Bool:
		into.SetBool(read.Canonical == "true")
	case kind == reflect.Int && read.Type == yamledit.Int:
		number, _ := strconv.ParseInt(read.Canonical, 10, 64) // An Int fits.
		into.SetInt(number)
	case kind == reflect.Slice && n.Kind != yamledit.Mapping:
		d.decodeList(n, into)
	case kind == reflect.Map && n.Kind == yamledit.Mapping:
		d.decodeMap(n, into)
	case kind == reflect.Struct && n.Kind == yamledit.Mapping:
		d.decodeStruct(n, into)
	default:
		wanted := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Bool: "true or false", reflect.Int: "a whole number",
			reflect.Slice: "a list", reflect.Map: "a map", reflect.Struct: "a map",
		}
		d.fail(n, "the value must be "+wanted[kind], "")
	}
}

func (d *decoder) decodeList(n *yamledit.Node, into reflect.Value) {
	items := n.Items()
	if n.Kind == yamledit.Scalar {
		items = []*yamledit.Node{n}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, into.Index(i))
	}
}

func (d *decoder) decodeMap(n *yamledit.Node, into reflect.Value) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	seen := map[string]*yamledit.Node{}
	for key, value := range n.Entries() {
		// Version 1 of the file allows this, so it cannot be an error.
		if first := seen[key.Value]; first != nil {
			if first.Text() != value.Text() {
				d.warnings.Warn(d.place(key), rules.Config, key.Value+" is set twice, and this value is not used", "remove one")
			}
			continue
		}
		seen[key.Value] = value
		decoded := reflect.New(into.Type().Elem()).Elem()
		d.decode(value, decoded)
		into.SetMapIndex(reflect.ValueOf(key.Value), decoded)
	}
}

func (d *decoder) decodeStruct(n *yamledit.Node, into reflect.Value) {
	fields := fieldsOf(into)
	for key, value := range n.AllEntries() {
		field, known := fields[key.Value]
		switch {
		case !known:
			d.fail(key, fmt.Sprintf("%q is not a setting", key.Value), unknownKeyFix(key.Value, fields))
		case value.IsNull() && value.Value == "" && (field.Kind() == reflect.String || field.Kind() == reflect.Struct):
			d.fail(key, key.Value+" has no value", `give it one, or remove it; "" turns a setting off`)
		case n.Get(key.Value) == value && into.Type() == reflect.TypeFor[transform.Limits]():
			d.decodeLimit(value, field)
		case n.Get(key.Value) == value:
			d.decode(value, field)
		case key.Parent() == n:
			d.fail(key, key.Value+" is set twice", "remove one")
		}
	}
}

// decodeLimit reads a limit, which may have a unit as in the flag.
func (d *decoder) decodeLimit(n *yamledit.Node, into reflect.Value) {
	if !n.Is(yamledit.Scalar) || n.IsNull() || yamledit.Read(n.Value).Type == yamledit.Int {
		d.decode(n, into)
	} else if err := setQuantity(into, n.Value); err != nil {
		d.fail(n, err.Error(), "")
	}
}

func unknownKeyFix(key string, fields map[string]reflect.Value) string {
	names := slices.Sorted(maps.Keys(fields))
	if images, ok := fields["images"]; ok && fieldsOf(images)[key].IsValid() {
		return "move it under images:"
	}
	simple := strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(key))
	for _, name := range names {
		if levenshtein.ComputeDistance(simple, strings.ToLower(name)) <= min(2, len(name)/3) {
			return "did you mean " + name + "?"
		}
	}
	return "the settings here are " + strings.Join(names, ", ")
}

// eachField visits the fields of a struct that the config file has, at any depth.
func eachField(value reflect.Value, visit func(reflect.StructField, reflect.Value)) {
	for field, inner := range value.Fields() {
		switch {
		case field.Tag.Get("json") == "-":
		case inner.Kind() == reflect.Struct:
			eachField(inner, visit)
		default:
			visit(field, inner)
		}
	}
}

// fieldsOf returns a struct's fields by their JSON names, with those of the structs that it embeds.
func fieldsOf(value reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, inner := range value.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous && name != "-" {
			maps.Copy(fields, fieldsOf(inner))
		} else if name != "-" {
			fields[name] = inner
		}
	}
	return fields
}

// clone returns settings that can be changed without changing s.
func (s Settings) clone() Settings {
	s.Layers = slices.Clip(s.Layers)
	eachField(reflect.ValueOf(&s).Elem(), func(_ reflect.StructField, value reflect.Value) {
		if entries, ok := reflect.TypeAssert[map[string]string](value); ok {
			value.Set(reflect.ValueOf(maps.Clone(entries)))
		} else if value.Kind() == reflect.Slice && value.Len() > 0 {
			value.Set(reflect.AppendSlice(reflect.Zero(value.Type()), value))
		}
	})
	return s
}

// WithPaths returns s with a change to each of its paths, even an empty one.
func (s Settings) WithPaths(change func(path string) string) Settings {
	s = s.clone()
	s.Omit, s.Layers = slices.Clone(s.Omit), slices.Clone(s.Layers)
	for i, path := range s.Omit {
		s.Omit[i] = change(path)
	}
	for i, layer := range s.Layers {
		s.Layers[i].Files = nil
		for _, file := range layer.Files {
			s.Layers[i].Files = append(s.Layers[i].Files, vars.File{Path: change(file.Path), Secret: file.Secret})
		}
	}
	eachField(reflect.ValueOf(&s).Elem(), func(field reflect.StructField, value reflect.Value) {
		if field.Tag.Get("holds") != "paths" {
			return
		}
		switch paths := value.Addr().Interface().(type) {
		case *string:
			*paths = change(*paths)
		case *Strings:
			for i, path := range *paths {
				(*paths)[i] = change(path)
			}
		case *map[string]string:
			for name, path := range *paths {
				(*paths)[name] = change(path)
			}
		}
	})
	return s
}
