package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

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
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous {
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

// from returns s with its paths taken from the config file's folder.
func (s Settings) from(folder string) Settings {
	return s.WithPaths(func(path string) string { return resolve(folder, path) })
}

// WithPaths returns s with a change to each setting that the config file gives as a path. It also gets those that are empty.
func (s Settings) WithPaths(change func(path string) string) Settings {
	s = s.clone()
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
