package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Object is an object that values can be taken from.
type Object struct {
	content  jsonValue
	isSecret bool
}

// NewObject reads an object from its JSON. All that is taken from a Secret is secret.
func NewObject(ref kube.Ref, data []byte) (*Object, error) {
	content, err := decode(data)
	return &Object{content: content, isSecret: ref.IsSecret()}, err
}

func decode(data []byte) (content jsonValue, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // A float would round an id of 19 digits.
	if decoder.Decode(&content) != nil {
		return nil, errors.New("the object has a value that JSON cannot hold")
	}
	return content, nil
}

// Manifests are objects in YAML. The zero value has none.
type Manifests struct {
	refs   []kube.Ref
	nodes  []*yamledit.Node
	byName map[string][]manifest
}

type manifest struct {
	ref      kube.Ref
	node     *yamledit.Node
	isSecret bool
}

// Add adds the object, or the list of objects, in a document.
func (m *Manifests) Add(root *yamledit.Node, isSecret bool) {
	if m.byName == nil {
		m.byName = map[string][]manifest{}
	}
	for _, object := range kube.Objects(root) {
		if ref := kube.RefTo(object); kube.TypeOf(object).Complete() {
			m.refs, m.nodes = append(m.refs, ref), append(m.nodes, object)
			m.byName[ref.Name] = append(m.byName[ref.Name], manifest{ref, object, isSecret})
		}
	}
}

// Refs lists the objects.
func (m *Manifests) Refs() []kube.Ref { return m.refs }

// candidates returns the objects that a source may mean. Those in the very namespace that it names come alone.
func (m *Manifests) candidates(source Source) []manifest {
	ref := source.SourceRef
	var exact, loose []manifest
	for _, entry := range m.byName[ref.Name] {
		switch {
		case !source.names(entry.ref):
		case ref.Namespace != "" && ref.Namespace == entry.ref.Namespace:
			exact = append(exact, entry)
		default:
			loose = append(loose, entry)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// ErrNoObject is the cause for an object that does not exist.
const ErrNoObject = Missing("there is no such object")

// take returns a source's value. Several objects of one name, such as a base and its patch, must agree if they have the field.
func (m *Manifests) take(source Source) (Value, error) {
	var values []Value
	var missing error = ErrNoObject
	for _, entry := range m.candidates(source) {
		value, err := entry.take(source)
		switch {
		case IsMissing(err):
			missing = err
		case err != nil:
			return Value{}, err
		case !slices.Contains(values, value):
			values = append(values, value)
		}
	}
	if len(values) > 1 {
		return Value{}, fmt.Errorf("%d objects of that name differ in it: name the namespace, or use a build, which applies patches", len(values))
	}
	if values == nil {
		return Value{}, missing
	}
	return values[0], nil
}

func (m manifest) take(source Source) (Value, error) {
	if kube.IsEncrypted(m.node) {
		return Value{}, Missing("the object is encrypted")
	}
	object, err := NewObject(m.ref, m.node.JSON())
	if err != nil {
		return Value{}, err
	}
	object.isSecret = object.isSecret || m.isSecret
	return source.From(object)
}

// Nodes returns the objects. m may be nil.
func (m *Manifests) Nodes() []*yamledit.Node {
	if m == nil {
		return nil
	}
	return m.nodes
}
