package live

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// jsonValue is what encoding/json decodes, which is what the JSONPath library takes.
type jsonValue = any

// maxPathLength bounds the nesting of filters, which are parsed by recursion.
const maxPathLength = 1024

// path is a JSONPath of RFC 9535, whose last step may also slice a string.
type path struct{ *jsonpath.Path }

// dottedName matches a name after a dot, and the strings and numbers in which a dot means nothing.
var dottedName = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[=<>(?&|]\s*-?\d+\.\d[\deE+-]*|\.\.?(?:[\pL\pN_/-]|\\\.)+`)

func parsePath(text string) (path, error) {
	if len(text) > maxPathLength {
		return path{}, fmt.Errorf("the path is longer than %d bytes", maxPathLength)
	}
	// kpt and kubectl take names that the RFC wants in brackets, such as .data.my-key and .data.ca\.crt.
	standard := dottedName.ReplaceAllStringFunc(strings.TrimSpace(text), func(match string) string {
		name := strings.TrimLeft(match, ".")
		if name == match {
			return match
		}
		return strings.Repeat("..", len(match)-len(name)-1) + "['" + strings.ReplaceAll(name, `\.`, ".") + "']"
	})
	if strings.HasPrefix(text, ".") {
		standard = "$" + standard
	}
	parsed, err := jsonpath.Parse(standard)
	if err != nil {
		return path{}, errors.New(`the path is not JSONPath, such as $.status.addresses[0] or $.spec.ports[?(@.name=="http")].port`)
	}
	return path{parsed}, nil
}

func (p path) read(content jsonValue) (Value, error) {
	if text, slice, ok := p.slicedString(content); ok {
		characters := strings.Split(text, "")
		part := fmt.Sprint(slice.Select(characters, nil)...)
		if part == "" && text != "" {
			return Value{}, fmt.Errorf("the slice takes nothing of the field's %d characters", len(characters))
		}
		return valueOf(part)
	}
	fields := p.Select(content)
	if err := checkOne(len(fields)); err != nil {
		return Value{}, err
	}
	return valueOf(fields[0])
}

// slicedString reports whether the last step is a slice, and the others lead to one string.
func (p path) slicedString(content jsonValue) (text string, slice spec.SliceSelector, ok bool) {
	segments := p.Query().Segments()
	if len(segments) == 0 {
		return "", slice, false
	}
	last := segments[len(segments)-1]
	slice, ok = last.Selectors()[0].(spec.SliceSelector)
	if !ok || last.IsDescendant() || len(last.Selectors()) > 1 {
		return "", slice, false
	}
	fields := jsonpath.New(spec.Query(true, segments[:len(segments)-1]...)).Select(content)
	if len(fields) != 1 {
		return "", slice, false
	}
	text, ok = fields[0].(string)
	return text, slice, ok
}

func checkOne(matches int) error {
	switch {
	case matches == 0:
		return Missing("the path matches nothing")
	case matches > 1:
		return fmt.Errorf("the path matches %d things, and must match one", matches)
	default:
		return nil
	}
}

// Find returns the one node of an object that a JSONPath matches, and the keys and indexes that lead to it.
func Find(object *yamledit.Node, text string) (n *yamledit.Node, steps []string, err error) {
	p, err := parsePath(text)
	if err != nil {
		return nil, nil, err
	}
	content, err := decode(object.JSON())
	if err != nil {
		return nil, nil, err
	}
	found := p.SelectLocated(content)
	if err := checkOne(len(found)); err != nil {
		return nil, nil, err
	}
	steps = kube.PointerSteps(found[0].Path.Pointer())
	n, rest := object.Follow(steps)
	if n == object || rest != nil {
		return nil, nil, errors.New("the path must lead to a field")
	}
	return n, steps, nil
}
