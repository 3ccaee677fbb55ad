package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// schemaFolder is where Helm pretends that a schema lies.
const schemaFolder = "file:///"

// schema is the values.schema.json of the values at key.
type schema struct {
	*jsonschema.Schema
	key []string
}

// UnreadSchema is a schema that values are not checked against.
type UnreadSchema struct {
	Chart string
	// URL is set if the schema refers to a remote one that was not given. Why is set otherwise.
	URL, Why string
}

// ReadSchemas prepares Check, and returns the schemas that cannot be read.
func (r *Renderer) ReadSchemas() (unread []UnreadSchema) {
	for _, s := range scopes(r.chart, nil) {
		if len(s.Schema) == 0 || r.release.SkipsSchema {
			continue
		}
		l := &schemaLoader{scope: s, remote: r.release.RemoteSchemas}
		compiled, err := l.compile()
		switch {
		case err == nil:
			r.schemas = append(r.schemas, schema{compiled, s.key})
		case l.lacks != "":
			unread = append(unread, UnreadSchema{Chart: s.Name(), URL: l.lacks})
		default:
			unread = append(unread, UnreadSchema{Chart: s.Name(), Why: strings.Join(strings.Fields(err.Error()), " ")})
		}
	}
	return unread
}

type schemaLoader struct {
	scope
	remote map[string][]byte
	// home is the folder of the schema's $id, against which its relative references resolve.
	home  string
	lacks string
}

func (l *schemaLoader) compile() (*jsonschema.Schema, error) {
	const name = schemaFolder + "values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(l.Schema))
	if err != nil {
		return nil, err
	}
	value, _ := Lookup(document, []string{"$id"})
	id, _ := value.(string)
	l.home = id[:strings.LastIndexByte(id, '/')+1]
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(l)
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// Load implements jsonschema.URLLoader.
func (l *schemaLoader) Load(url string) (any, error) {
	for _, file := range l.Raw {
		if url == schemaFolder+file.Name || url == l.home+file.Name {
			return jsonschema.UnmarshalJSON(bytes.NewReader(file.Data))
		}
	}
	if strings.HasPrefix(url, "urn:") { // Helm takes these to allow anything.
		return true, nil
	}
	if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		return nil, errors.New("the chart has no such file")
	}
	data := l.remote[url]
	if len(data) == 0 {
		l.lacks = url
		return nil, errors.New("it has not been fetched")
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

// Check returns what the schemas refuse among values, in the order of their paths.
func (r *Renderer) Check(values Values) (refusals []Refusal) {
	for _, s := range r.schemas {
		own, _ := Lookup(values, s.key)
		if own == nil {
			continue
		}
		if failure, ok := errors.AsType[*jsonschema.ValidationError](s.Validate(own)); ok {
			for _, cause := range causes(failure) {
				refusals = append(refusals, r.refusals(values, slices.Concat(s.key, cause.InstanceLocation), cause.ErrorKind)...)
			}
		}
	}
	order := func(a, b Refusal) int { return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Why, b.Why)) }
	slices.SortFunc(refusals, order)
	return slices.CompactFunc(refusals, func(a, b Refusal) bool { return order(a, b) == 0 })
}

// causes returns the innermost failures. Of alternatives, it takes the one that got furthest.
func causes(failure *jsonschema.ValidationError) (found []*jsonschema.ValidationError) {
	if len(failure.Causes) == 0 {
		return []*jsonschema.ValidationError{failure}
	}
	depth := func(all []*jsonschema.ValidationError) (deepest int) {
		for _, one := range all {
			deepest = max(deepest, 1+len(one.InstanceLocation))
		}
		return deepest
	}
	for _, cause := range failure.Causes {
		inner := causes(cause)
		switch failure.ErrorKind.(type) {
		case *kind.AnyOf, *kind.OneOf:
			if depth(inner) > depth(found) {
				found = inner
			}
		default:
			found = append(found, inner...)
		}
	}
	return found
}

func (r *Renderer) refusals(values Values, path []string, failure jsonschema.ErrorKind) (refusals []Refusal) {
	value, _ := Lookup(values, path)
	why := failure.LocalizedString(message.NewPrinter(language.English))
	switch failure := failure.(type) {
	case *kind.AdditionalProperties:
		for _, key := range failure.Properties {
			inner := append(slices.Clip(path), key)
			refusals = append(refusals, Refusal{Path: inner, Origin: r.Origin(inner), Why: "its schema has no such key"})
		}
		return refusals
	case *kind.Type, *kind.Required, *kind.Enum, *kind.Const: // These quote only the schema.
	default:
		if r.secrets.leaves[spelling(value)] {
			why = fmt.Sprintf("it breaks the rule %q of its schema", strings.Join(failure.KeywordPath(), "/"))
		}
	}
	origin := r.Origin(path)
	_, isMap := value.(Values)
	return []Refusal{{path, origin, r.secrets.Redact(why), origin != FromSpec || isMap}}
}
