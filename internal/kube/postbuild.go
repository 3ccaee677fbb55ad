package kube

import (
	"maps"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
