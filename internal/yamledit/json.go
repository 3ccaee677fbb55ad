package yamledit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// FromJSON returns the tree of a JSON value. It has no source text, so it is only for reading and formatting.
func FromJSON(data []byte) (*Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	d := &Document{limits: NoLimits()}
	var err error
	d.Root, err = d.decodeJSON(decoder)
	return d.Root, err
}

func (d *Document) decodeJSON(decoder *json.Decoder) (*Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	n := &Node{document: d, Kind: Scalar}
	switch token := token.(type) {
	case string:
		n.Value, n.Style = token, Quoted
	case nil:
		n.Value = "null"
	case json.Delim:
		if n.Kind = Sequence; token == '{' {
			n.Kind = Mapping
		}
		for decoder.More() {
			child, err := d.decodeJSON(decoder)
			if err != nil {
				return nil, err
			}
			n.adopt(child)
		}
		_, err = decoder.Token()
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, err
}

// JSON returns n as Kubernetes reads it. Tags are passed over.
func (n *Node) JSON() json.RawMessage {
	var parts []string
	switch n.Kind {
	case Sequence:
		for _, item := range n.Content {
			parts = append(parts, string(item.JSON()))
		}
		return json.RawMessage("[" + strings.Join(parts, ",") + "]")
	case Mapping:
		for key, value := range n.Entries() {
			if key.parent == n || n.Get(key.Value) == value {
				parts = append(parts, Quote(key.Value)+":"+string(value.JSON()))
			}
		}
		return json.RawMessage("{" + strings.Join(parts, ",") + "}")
	}
	if read := Read(n.Value); n.isTyped() && read.Type != String {
		return json.RawMessage(read.Canonical)
	}
	return json.RawMessage(Quote(n.Value))
}
