package kube

import (
	"encoding/base64"
	"iter"
	"maps"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Entry is one entry of a ConfigMap or Secret.
type Entry struct {
	Key *yamledit.Node
	// Value is decoded if the entry is in a Secret's data.
	Value string
	// Valid is false if the value is not a scalar, or should be base64 and is not.
	Valid bool
}

// Data yields the entries that Flux takes variables from. Of two with one
// key, the later counts. An object of another kind has none.
func Data(object *yamledit.Node) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		t := TypeOf(object)
		var fields []string
		switch {
		case t.IsCore("Secret"):
			fields = []string{"data", "stringData"}
		case t.IsCore("ConfigMap"):
			fields = []string{"data"}
		}
		for _, field := range fields {
			for key, value := range object.Get(field).Entries() {
				entry := Entry{Key: key, Value: value.Text(), Valid: value.Is(yamledit.Scalar)}
				if t.IsCore("Secret") && field == "data" {
					decoded, err := base64.StdEncoding.DecodeString(entry.Value)
					entry.Value, entry.Valid = string(decoded), entry.Valid && err == nil
				}
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// VariableSource is an entry of substituteFrom.
type VariableSource struct {
	Ref
	Optional bool
}

// VariableSources reads substituteFrom in a postBuild or in a SourceTransform's spec. Its objects lie in the owner's namespace.
func VariableSources(holder *yamledit.Node, namespace string) (sources []VariableSource) {
	for _, item := range holder.Get("substituteFrom").Items() {
		ref := Ref{Kind: item.Get("kind").Text(), Name: item.Get("name").Text(), Namespace: namespace}
		sources = append(sources, VariableSource{ref, item.Get("optional").Text() == "true"})
	}
	return sources
}

// MergeVariables is Flux's precedence: a later source wins, and inline values win over all.
func MergeVariables[Value any](sources []VariableSource, read func(VariableSource) map[string]Value, inline map[string]Value) map[string]Value {
	merged := map[string]Value{}
	for _, source := range sources {
		maps.Copy(merged, read(source))
	}
	maps.Copy(merged, inline)
	return merged
}
