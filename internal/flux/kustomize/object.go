package kustomize

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// asFluxReads returns a built object in JSON. Flux writes it as YAML and reads that
// again, which decides some values: a number that was merged into quotes
// becomes a string. That detour is a fifth of a build, so an object that it
// cannot change is spared it.
func asFluxReads(object *resource.Resource) ([]byte, error) {
	if !survivesRewriting(object.YNode()) {
		return object.MarshalJSON()
	}
	var value map[string]any
	if err := object.YNode().Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// survivesRewriting is true only of the ordinary cases.
func survivesRewriting(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode {
		return n.Kind != yaml.AliasNode && !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !survivesRewriting(child) })
	}
	switch n.Tag {
	case "!!str":
		isOneLine := !strings.Contains(n.Value, "\n")
		return n.Value != "<<" && (isOneLine || n.Style == yaml.LiteralStyle && strings.TrimLeft(n.Value, " \t\n") == n.Value)
	case "!!int", "!!bool":
		return n.Style == 0 && yamledit.Read(n.Value).Canonical == n.Value && n.Value != ""
	case "":
		return yamledit.PlainSafe(n.Value, false)
	default:
		return false
	}
}
