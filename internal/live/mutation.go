package live

import (
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"
)

// Annotation is kpt's annotation that fills an object's fields from other objects.
const Annotation = "config.kubernetes.io/apply-time-mutation"

// Mutation is one entry of the annotation.
type Mutation struct {
	Source
	// TargetPath is a JSONPath to one field of the annotated object.
	TargetPath string `json:"targetPath"`
	// Token is the part of that field to replace. Without it, the whole field is replaced.
	Token string `json:"token,omitempty"`
}

// ParseMutations reads the annotation of an object in a namespace, which its sources default to.
func ParseMutations(annotation, namespace string) ([]Mutation, error) {
	var mutations []Mutation
	// Strictly, since a misspelt pattern would put the whole field in the place of its part.
	if err := yaml.UnmarshalStrict([]byte(annotation), &mutations); err != nil {
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return nil, fmt.Errorf("it is not a list of sourceRef, sourcePath, targetPath, token, pattern and value: %w", err)
	}
	for i := range mutations {
		mutations[i].Source = mutations[i].Near(namespace)
	}
	return mutations, nil
}
