package yamledit

import (
	"bytes"
	"encoding/json"
)

// FromStruct is FromValue for a value that encoding/json can write.
func FromStruct[T any](value T) (*Node, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return FromJSON(encoded)
}

// FromJSON is FromValue for JSON. Numbers keep their digits.
func FromJSON(encoded []byte) (*Node, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return FromValue(value)
}
