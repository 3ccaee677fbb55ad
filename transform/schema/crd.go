package schema

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

type crd struct {
	Kind  string `yaml:"kind"`
	Items []crd  `yaml:"items"`
	Spec  struct {
		Group string `yaml:"group"`
		Names struct {
			Kind string `yaml:"kind"`
		} `yaml:"names"`
		Versions []struct {
			Name   string `yaml:"name"`
			Schema struct {
				Root *jsonSchema `yaml:"openAPIV3Schema"`
			} `yaml:"schema"`
		} `yaml:"versions"`
	} `yaml:"spec"`
}

// AddCRDs adds each CustomResourceDefinition of a YAML or JSON stream, also
// from inside a List. It passes over other objects, and fails if there is no
// definition at all.
func (c *Catalog) AddCRDs(data []byte) error {
	found := 0
	for _, source := range yamledit.Split(yamledit.Decode(data)) {
		// Decoding expands aliases, so the limits are checked first.
		if _, err := yamledit.Parse(source, yamledit.DefaultLimits()); err != nil {
			return err
		}
		var definition crd
		// Other kinds use the same field names for other types.
		var mismatch *yaml.TypeError
		if err := yaml.Unmarshal([]byte(source.Text), &definition); err != nil && !errors.As(err, &mismatch) {
			return fmt.Errorf("the document at line %d: %w", source.Line, err)
		}
		found += c.addCRD(definition)
	}
	if found == 0 {
		return fmt.Errorf("%w: there is no CustomResourceDefinition", ErrNoKind)
	}
	return nil
}

func (c *Catalog) addCRD(definition crd) (found int) {
	for _, item := range definition.Items {
		found += c.addCRD(item)
	}
	if definition.Kind != kube.CRDKind {
		return found
	}
	for _, version := range definition.Spec.Versions {
		if root := version.Schema.Root; root != nil {
			c.add(definition.Spec.Group, version.Name, definition.Spec.Names.Kind, root.objectType())
		}
	}
	return found + 1
}
