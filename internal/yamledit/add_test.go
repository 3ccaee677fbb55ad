package yamledit_test

import (
	"errors"
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func appendItem(n *yamledit.Node) {
	item, _ := yamledit.FromJSON([]byte(`{"name": "new"}`))
	if n.Is(yamledit.Mapping) {
		n.Append("k", item)
	}
}

func TestAppend(t *testing.T) {
	for text, want := range map[string]string{
		"X:\n  k:\n  - name: a # c\n  z: 1\n":   "X:\n  k:\n  - name: a # c\n  - name: new\n  z: 1\n",
		"X:\r\n  k: &l\r\n    - a\r\n":          "X:\r\n  k: &l\r\n    - a\r\n    - name: new\r\n",
		"X:\n  k: [a, ] # c\n":                  "X:\n  k: [a, {name: new}, ] # c\n",
		"X:\n  k: []\n":                         "X:\n  k: [{name: new}]\n",
		"X:\n  k:\n  z: 1\n":                    "X:\n  k: [{name: new}]\n  z: 1\n",
		"X:\n  a:\n    - b\n  # c\n  z: 1":      "X:\n  a:\n    - b\n  k:\n    - name: new\n  # c\n  z: 1",
		"X:\n  a:\n  - b: |\n      t\n\nY: 1\n": "X:\n  a:\n  - b: |\n      t\n\n  k:\n  - name: new\nY: 1\n",
		"X:\n  a: |\n    t":                     "X:\n  k: [{name: new}]\n  a: |\n    t",
		"X:\n  a:\n    b:\nY: 1\n":              "X:\n  a:\n    b:\n  k:\n  - name: new\nY: 1\n",
		"a: &l [b]\nX: {k: *l}\n":               "a: &l [b]\nX: {k: [b, {name: new}]}\n",
		`{"X": {"a": 1}}`:                       `{"X": {"k": [{"name": "new"}], "a": 1}}`,
		"X:\n  k: text\n":                       "X:\n  k: text\n",
	} {
		// The tree has a new key last, wherever the text has it.
		if got, err := edited(text, appendItem); got != want || err != nil && !errors.Is(err, errDiffers) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestAddSorted(t *testing.T) {
	add := func(n *yamledit.Node) {
		n.AddSorted([]string{"t"}, "1")
		n.AddSorted([]string{"s", "name"}, "new")
	}
	for text, want := range map[string]string{
		"X:\n  a: 1\n  z: 1\n":                    "X:\n  a: 1\n  s:\n    name: new\n  t: \"1\"\n  z: 1\n",
		"X:\n  a:\n    b: 1 # c\n  z: 1\n":        "X:\n  a:\n    b: 1 # c\n  s:\n    name: new\n  t: \"1\"\n  z: 1\n",
		"X:\n  t: old # c\n  s:\n    name: own\n": "X:\n  t: \"1\" # c\n  s:\n    name: new\n",
		"X:\n  s: text\n":                         "X:\n  s: text\n  t: \"1\"\n",
		"X: {a: 1}\n":                             "X: {s: {name: new}, t: \"1\", a: 1}\n",
	} {
		if got, err := edited(text, add); got != want || err != nil && !errors.Is(err, errDiffers) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
