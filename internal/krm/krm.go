// Package krm speaks the protocol of KRM functions, which kustomize and kpt run:
// a ResourceList comes in, and goes out with its items changed and results added.
package krm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// List is a ResourceList.
type List struct {
	root *yamledit.Node
}

// Parse reads a ResourceList.
func Parse(text string, limits yamledit.Limits) (*List, error) {
	var roots []*yamledit.Node
	for root, err := range yamledit.ParseAll(text, limits) {
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	if len(roots) != 1 || roots[0].Get("kind").Text() != "ResourceList" {
		return nil, errors.New("it is not one ResourceList; for plain manifests, use `flux-transform render`")
	}
	return &List{roots[0]}, nil
}

// Config returns the functionConfig, or nil.
func (l *List) Config() *yamledit.Node { return l.root.Get("functionConfig") }

// HasItems reports whether there is anything to transform.
func (l *List) HasItems() bool { return len(l.root.Get("items").Items()) > 0 }

type result struct {
	Message     string            `yaml:"message"`
	Severity    string            `yaml:"severity"`
	ResourceRef *resourceRef      `yaml:"resourceRef,omitempty"`
	Field       map[string]string `yaml:"field,omitempty"`
	File        map[string]string `yaml:"file,omitempty"`
	Tags        map[string]string `yaml:"tags"`
}

type resourceRef struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Name       string `yaml:"name"`
	Namespace  string `yaml:"namespace,omitempty"`
}

// itemAt returns the item in which a diagnostic about the list lies, or nil.
func (l *List) itemAt(d transform.Diagnostic) *yamledit.Node {
	for _, item := range slices.Backward(l.root.Get("items").Items()) {
		if at := item.Position(); d.Object != "" && cmp.Or(at.Line-d.Line, at.Column-d.Column) <= 0 {
			return item
		}
	}
	return nil
}

func (l *List) resultOf(d transform.Diagnostic) result {
	r := result{Message: d.Message, Severity: string(d.Severity), Tags: map[string]string{"rule": d.Rule}}
	if d.Fix != "" {
		r.Message += "; fix: " + d.Fix
	}
	if d.Field != "" {
		r.Field = map[string]string{"path": d.Field}
	}
	item := l.itemAt(d)
	if item == nil {
		return r
	}
	metadata := item.Get("metadata")
	r.ResourceRef = &resourceRef{item.Get("apiVersion").Text(), item.Get("kind").Text(), metadata.Get("name").Text(), metadata.Get("namespace").Text()}
	for _, key := range []string{"config.kubernetes.io/path", "internal.config.kubernetes.io/path"} {
		if path := metadata.Get("annotations", key).Text(); path != "" {
			r.File = map[string]string{"path": path}
		}
	}
	return r
}

// WithResults returns text, which is the list or its transform, with the diagnostics added to its results.
func (l *List) WithResults(text string, diagnostics []transform.Diagnostic) (string, error) {
	if len(diagnostics) == 0 {
		return text, nil
	}
	var list struct {
		APIVersion     string      `yaml:"apiVersion"`
		Kind           string      `yaml:"kind"`
		Items          []yaml.Node `yaml:"items"`
		FunctionConfig yaml.Node   `yaml:"functionConfig,omitempty"`
		Results        []yaml.Node `yaml:"results"`
	}
	if err := yaml.Unmarshal([]byte(text), &list); err != nil {
		return "", err
	}
	for _, d := range diagnostics {
		var node yaml.Node
		if err := node.Encode(l.resultOf(d)); err != nil {
			return "", err
		}
		list.Results = append(list.Results, node)
	}
	var encoded strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&list), encoder.Close())
	return encoded.String(), err
}
