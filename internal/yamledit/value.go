package yamledit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

func (d *Document) fromValue(value any) *Node {
	n := &Node{document: d, Kind: Scalar}
	var children []any
	switch value := value.(type) {
	case string:
		n.Value, n.Style = value, Quoted
	case []any:
		n.Kind, children = Sequence, value
	case map[string]any:
		n.Kind = Mapping
		for _, key := range slices.Sorted(maps.Keys(value)) {
			children = append(children, key, value[key])
		}
	case nil:
		n.Value = "null"
	default: // A boolean or a json.Number.
		n.Value = fmt.Sprint(value)
	}
	for _, child := range children {
		n.adopt(d.fromValue(child))
	}
	return n
}

// JSON returns n as Kubernetes reads it.
func (n *Node) JSON() json.RawMessage { return n.appendJSON(nil) }

func (n *Node) appendJSON(text []byte) []byte {
	switch {
	case n == nil:
		return append(text, "null"...)
	case n.Kind == Sequence:
		text = append(text, '[')
		for _, item := range n.Content {
			text = append(item.appendJSON(text), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), ']')
	case n.Kind == Mapping:
		text = append(text, '{')
		for key, value := range n.Entries() {
			text = append(value.appendJSON(append(appendQuoted(text, key.Value), ':')), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), '}')
	}
	if literal, ok := n.typedLiteral(); ok {
		return append(text, literal...)
	}
	return appendQuoted(text, n.Value)
}

// typedLiteral returns the JSON of a scalar that is a number, a boolean or null, by its spelling or by its tag.
func (n *Node) typedLiteral() (literal string, ok bool) {
	if !n.isTyped() && !slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, n.Tag()) {
		return "", false
	}
	read := Read(n.Value)
	return read.Canonical, read.Type != String
}

// IsString reports whether Kubernetes reads n as a string.
func (n *Node) IsString() bool {
	if !n.Is(Scalar) {
		return false
	}
	_, isTyped := n.typedLiteral()
	return !isTyped
}

// Sorted returns a copy of n with its keys sorted, as in a build. Of a key that is repeated, it keeps the last value.
func (n *Node) Sorted() *Node {
	sorted, _ := FromJSON(n.JSON()) // The JSON of a tree is valid.
	return sorted
}

// Snapshot returns a copy of n's present value, which like that of FromJSON has no source text.
func (n *Node) Snapshot() *Node {
	d := &Document{limits: NoLimits()}
	d.Root = d.snapshot(n)
	return d.Root
}

func (d *Document) snapshot(n *Node) *Node {
	copied := &Node{document: d, Kind: n.Kind, Value: n.Value}
	if n.IsString() {
		copied.Style = Quoted
	}
	for _, item := range n.Items() {
		copied.adopt(d.snapshot(item))
	}
	for key, value := range n.Entries() {
		copied.adopt(d.snapshot(key))
		copied.adopt(d.snapshot(value))
	}
	return copied
}

// FromStruct is FromJSON for a value that encoding/json can write.
func FromStruct[T any](value T) (*Node, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return FromJSON(encoded)
}

// FromJSON returns the tree of a JSON value, with its keys sorted. Numbers keep their digits.
// The tree has no source text, so it is only for reading and formatting.
func FromJSON(encoded []byte) (*Node, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	d := &Document{limits: NoLimits()}
	d.Root = d.fromValue(value)
	return d.Root, nil
}
