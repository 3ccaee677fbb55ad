// Package stockflux works out what Flux's own postBuild makes of one scalar,
// with the libraries that Flux uses for it.
package stockflux

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"
)

// ErrFails means that Flux would refuse the whole object. The cause is left
// out, since it may quote a secret value.
var ErrFails = errors.New("stock Flux fails on it")

// ErrSyntax means that Flux cannot parse a placeholder.
var ErrSyntax = errors.New("stock Flux cannot parse it")

// Check reports whether Flux, in strict mode, can evaluate the placeholders in text.
func Check(text string, lookup func(name string) (string, bool)) error {
	template, err := envsubst.Parse(text)
	if err != nil {
		return ErrSyntax
	}
	if _, err := template.Execute(lookup); err != nil {
		return ErrFails
	}
	return nil
}

// Substitute returns, as JSON, the value that Flux gives a string which is a
// list's item, or else a mapping's value.
func Substitute(scalar string, isItem bool, lookup func(name string) (string, bool)) (string, error) {
	// Flux gets the object from kustomize as JSON, so the author's quotes are gone.
	encoded, _ := json.Marshal(scalar) // It takes any string.
	before, after := `{"k":`, `}`
	if isItem {
		before, after = `{"k":[`, `]}`
	}
	text, err := yaml.JSONToYAML([]byte(before + string(encoded) + after))
	if err != nil {
		return "", ErrFails
	}
	substituted, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		value, defined := lookup(name)
		return strings.ReplaceAll(value, "\n", ""), defined
	})
	if err != nil {
		return "", ErrFails
	}
	object, err := Canonical(substituted)
	value := strings.TrimSuffix(strings.TrimPrefix(object, before), after)
	if err != nil || !json.Valid([]byte(value)) {
		return "", ErrFails
	}
	return value, nil
}

// Canonical returns YAML text as JSON, spelled as Substitute spells it.
func Canonical(text string) (string, error) {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	return string(encoded), err
}
