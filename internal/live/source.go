package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Source is part of a field of an object.
type Source struct {
	// SourceRef is the object.
	SourceRef kube.Ref `json:"sourceRef"`
	// SourcePath is a JSONPath to one field. It may end in a slice of a string, such as [0:-6].
	SourcePath string `json:"sourcePath"`
	// Pattern is a regular expression (RE2) that the field must match.
	Pattern string `json:"pattern,omitempty"`
	// Value is the result, with \1 or $1 for a group of Pattern. The default is its only group, or else the whole match.
	Value string `json:"value,omitempty"`
	// IsNearby is set if the namespace is a default that the author did not write.
	IsNearby bool `json:"-"`
}

// Near returns s with a default for its object's namespace.
func (s Source) Near(namespace string) Source {
	if s.SourceRef.Namespace == "" {
		s.SourceRef.Namespace, s.IsNearby = namespace, true
	}
	return s
}

// names reports whether an object of the output is the source's. One without
// a namespace is not known to get the one that the author asks for.
func (s Source) names(object kube.Ref) bool {
	return s.SourceRef.MayBe(object) && (s.IsNearby || s.SourceRef.Namespace == "" || object.Namespace != "")
}

// Variable is a variable that takes its value from an object.
type Variable struct {
	// Name is the variable's name.
	Name string `json:"name"`
	Source
	// Default is the value while the object or its field is missing or empty.
	Default *string `json:"default,omitempty"`
}

// Value is what a Source gives.
type Value struct {
	Text string
	// IsJSON is set if Text spells a number, a boolean, a list or a map.
	IsJSON bool
	Secret bool
}

// Error says why a Source gives no value. It never holds a secret one.
type Error struct {
	// Variable is the name of the variable that was to get it, if any.
	Variable string
	Source   Source
	Cause    error
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s of %s: %v", e.Source.SourcePath, e.Source.SourceRef, e.Cause)
	if e.Variable == "" {
		return message
	}
	return "variable " + e.Variable + " has no value: " + message
}

func (e *Error) Unwrap() error { return e.Cause }

// Missing is a cause that time may remove, such as an object that does not exist.
type Missing string

func (m Missing) Error() string { return string(m) }

// IsMissing reports whether waiting may bring the value.
func IsMissing(err error) bool {
	_, ok := errors.AsType[Missing](err)
	return ok
}

// Check returns an error if v is invalid, whatever the object holds.
func (v Variable) Check() error {
	if err := placeholder.CheckName(v.Name); err != nil {
		return err
	}
	if err := v.check(); err != nil {
		return &Error{Source: v.Source, Cause: err}
	}
	return nil
}

func (s Source) check() error {
	if s.SourceRef.Kind == "" || s.SourceRef.Name == "" {
		return errors.New("sourceRef needs a kind and a name")
	}
	if _, err := parsePath(s.SourcePath); err != nil {
		return err
	}
	_, err := newCut(s.Pattern, s.Value)
	return err
}

// From returns the value that s takes from an object. Its error is a cause for an *Error.
func (s Source) From(object *Object) (Value, error) {
	path, err := parsePath(s.SourcePath)
	if err != nil {
		return Value{}, err
	}
	cut, err := newCut(s.Pattern, s.Value)
	if err != nil {
		return Value{}, err
	}
	value, err := path.read(object.content)
	if err != nil {
		return Value{}, err
	}
	value.Secret = object.isSecret
	return cut.apply(value)
}

func shown(value Value) string {
	if value.Secret {
		return "the secret value"
	}
	return yamledit.Quote(fmt.Sprintf("%.60s", value.Text))
}

func valueOf(field jsonValue) (Value, error) {
	switch field := field.(type) {
	case nil:
		return Value{}, Missing("the field is null")
	case string:
		if field == "" {
			return Value{}, Missing("the field is empty")
		}
		return Value{Text: field}, nil
	default:
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(field)
		return Value{Text: strings.TrimSpace(text.String()), IsJSON: true}, err
	}
}

// cut takes part of a text by a regular expression.
type cut struct {
	pattern *regexp.Regexp
	// template is for regexp.Expand. That gives nothing for an unknown group, so each has been checked.
	template string
}

var groupReference = regexp.MustCompile(`\\\\|\$\$|[\\$]\d+|\$\{\w+\}|\$`)

// newCut returns nil if there is no pattern.
func newCut(pattern, value string) (*cut, error) {
	if pattern == "" && value != "" {
		return nil, errors.New("value needs a pattern")
	}
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("the pattern is not RE2: %w", err)
	}
	groups := compiled.NumSubexp()
	if value == "" && groups > 1 {
		return nil, fmt.Errorf(`the pattern has %d groups, so value must say which to take, such as \1`, groups)
	}
	if value == "" {
		value = `\` + strconv.Itoa(groups)
	}

	template := groupReference.ReplaceAllStringFunc(value, func(reference string) string {
		name := strings.Trim(reference, `\${}`)
		switch {
		case reference == `\\`:
			return `\`
		case name == "":
			return "$$"
		}
		group, notNumber := strconv.Atoi(name)
		if notNumber != nil {
			group = compiled.SubexpIndex(name)
		}
		if group < 0 || group > groups {
			err = fmt.Errorf("value names the group %s, which the pattern does not have; its last is %d", name, groups)
		}
		return "${" + strconv.Itoa(group) + "}"
	})
	return &cut{compiled, template}, err
}

// apply returns the part of a value. A nil cut takes all of it.
func (c *cut) apply(value Value) (Value, error) {
	if c == nil {
		return value, nil
	}
	match := c.pattern.FindStringSubmatchIndex(value.Text)
	if match == nil {
		return Value{}, fmt.Errorf("the pattern %s does not match %s", c.pattern, shown(value))
	}
	part := c.pattern.ExpandString(nil, c.template, value.Text, match)
	if len(part) == 0 {
		return Value{}, fmt.Errorf("the pattern %s takes nothing of %s", c.pattern, shown(value))
	}
	return Value{Text: string(part), Secret: value.Secret}, nil
}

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
