package schema

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// ForValues returns the type of a Helm chart's values, given its values.schema.json.
//
// A $ref to another file is read by load, once for each URL. load may be nil. Unless the schema has
// an $id, its own URL is file:///values.schema.json. Whatever cannot be read stays without a type:
// the error then lists those parts, and the result holds the rest.
func ForValues(data []byte, load func(url string) ([]byte, error)) (*Type, error) {
	r := chartReader{
		load: load, files: map[string]*yamledit.Node{}, bases: map[*yamledit.Node]*url.URL{}, done: map[*yamledit.Node]*constraint{},
	}
	root, err := r.parse(&url.URL{Scheme: "file", Path: "/values.schema.json"}, data)
	if err != nil {
		return nil, err
	}
	values := r.read(root)
	for i := 0; i < len(r.unfinished); i++ {
		r.readChildren(r.unfinished[i])
	}
	return values.asType(), errors.Join(r.faults...)
}

// WithSubchart returns the type of a chart's values with those of a subchart under a key, which
// is its name or alias. The two share the key global. Both come from ForValues or from here, or are nil.
func WithSubchart(chart *Type, key string, subchart *Type) *Type {
	if subchart == nil || subchart.chart == nil {
		return chart
	}
	both := &constraint{types: jsonObject, fields: map[string]*constraint{key: subchart.chart.constraint}}
	if global := subchart.Field("global"); global.Kind() == Object {
		both.fields["global"] = global.chart.constraint
	}
	if chart != nil && chart.chart != nil {
		both.allOf = []*constraint{chart.chart.constraint}
	}
	return both.asType()
}

type chartReader struct {
	load func(url string) ([]byte, error)
	// files has each schema by its URL or $id, and nil for one that could not be loaded.
	files map[string]*yamledit.Node
	// bases has the URL that each $ref is relative to.
	bases map[*yamledit.Node]*url.URL
	done  map[*yamledit.Node]*constraint
	// unfinished are the schemas whose children are read last, since those may refer back to them.
	unfinished []*yamledit.Node
	faults     []error
}

func (r *chartReader) parse(address *url.URL, data []byte) (*yamledit.Node, error) {
	document, err := yamledit.Parse(yamledit.Source{Text: yamledit.Decode(data), Line: 1}, yamledit.DefaultLimits())
	if err != nil || document.Root == nil {
		return nil, err
	}
	r.files[address.String()] = document.Root
	r.index(document.Root, address)
	return document.Root, nil
}

func (r *chartReader) index(n *yamledit.Node, base *url.URL) {
	if id, _, _ := strings.Cut(n.Get("$id").Text(), "#"); id != "" {
		if address, err := base.Parse(id); err == nil {
			base, r.files[address.String()] = address, cmp.Or(r.files[address.String()], n)
		}
	}
	if n.Get("$ref") != nil {
		r.bases[n] = base
	}
	for _, child := range n.Content {
		r.index(child, base)
	}
}

func (r *chartReader) read(schema *yamledit.Node) *constraint {
	if schema.Text() == "false" {
		return &constraint{}
	}
	if known, ok := r.done[schema]; ok || !schema.Is(yamledit.Mapping) {
		return known
	}
	c := &constraint{types: anyJSON}
	r.done[schema], r.unfinished = c, append(r.unfinished, schema)
	if names := typeNames(schema); names != nil {
		c.types = 0
		for _, name := range names {
			c.types |= jsonTypesByName[name]
		}
	}
	c.allOf = append(r.readEach(schema.Get("allOf")), r.read(r.referenced(schema)))
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if options := r.readEach(schema.Get(keyword)); options != nil {
			c.allOf = append(c.allOf, (&constraint{types: anyJSON, anyOf: options}).narrow())
		}
	}
	return c.narrow()
}

func (r *chartReader) readEach(list *yamledit.Node) (constraints []*constraint) {
	for _, schema := range list.Items() {
		constraints = append(constraints, r.read(schema))
	}
	return constraints
}

func (r *chartReader) readChildren(schema *yamledit.Node) {
	c := r.done[schema]
	c.fields, c.patterns, c.others = map[string]*constraint{}, map[*regexp.Regexp]*constraint{}, r.read(schema.Get("additionalProperties"))
	if schema.Get("prefixItems") == nil {
		c.items = r.read(schema.Get("items"))
	}
	for name, property := range schema.Get("properties").Entries() {
		c.fields[strings.Clone(name.Value)] = r.read(property)
	}
	for expression, property := range schema.Get("patternProperties").Entries() {
		if pattern, err := regexp.Compile(expression.Value); err == nil {
			c.patterns[pattern] = r.read(property)
		} else { // Any other field might match it.
			c.others, r.faults = nil, append(r.faults, fmt.Errorf("patternProperties: %w", err))
		}
	}
}

// referenced returns the schema that a $ref leads to, or nil.
func (r *chartReader) referenced(schema *yamledit.Node) *yamledit.Node {
	reference := schema.Get("$ref").Text()
	if reference == "" {
		return nil
	}
	address, err := r.bases[schema].Parse(reference)
	if err != nil {
		r.faults = append(r.faults, fmt.Errorf("$ref: %w", err))
		return nil
	}
	pointer := address.Fragment
	address.Fragment = ""
	target := r.file(address)
	if target == nil {
		return nil
	}
	target, rest := target.Follow(kube.PointerSteps(pointer))
	if rest != nil || pointer != "" && pointer[0] != '/' {
		r.faults = append(r.faults, fmt.Errorf("$ref %q is no JSON pointer to a schema", reference))
		return nil
	}
	return target
}

var errNotLoaded = errors.New("other files are not read")

func (r *chartReader) file(address *url.URL) *yamledit.Node {
	if root, isTried := r.files[address.String()]; isTried {
		return root
	}
	r.files[address.String()] = nil
	var data []byte
	err := errNotLoaded
	if r.load != nil {
		data, err = r.load(address.String())
	}
	if err == nil {
		_, err = r.parse(address, data)
	}
	if err != nil {
		r.faults = append(r.faults, fmt.Errorf("$ref %s: %w", address.Redacted(), err))
	}
	return r.files[address.String()]
}
