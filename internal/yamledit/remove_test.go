package yamledit_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestRemoveAndClear(t *testing.T) {
	for _, c := range []struct{ text, removed, cleared string }{
		{"a: 1\nX: 2 # c\nb: 3\n", "a: 1\nb: 3\n", ""},
		{"a: 1\r\nX: |\r\n  t\r\n", "a: 1\r\n", ""},
		{"a:\n  X: [1, 2] # c\nb: 3", "b: 3", "a:\n  X: null # c\nb: 3"},
		{"a: 1\nX:\n- b: {c: d}\n- e\nf: 2\n", "a: 1\nf: 2\n", "a: 1\nX: null\nf: 2\n"},
		{`{"X": {"b": []}, "a": 1}`, `{"a": 1}`, `{"X": null, "a": 1}`},
		{"{a: &b [1], X: *b}", "{a: &b [1]}", "{a: &b [1], X: null}"},
	} {
		if got, err := edited(c.text, (*yamledit.Node).Remove); err != nil || got != c.removed {
			t.Errorf("%q without X: got %q, %v", c.text, got, err)
		}
		if got, err := edited(c.text, clearCollection); err != nil || c.cleared != "" && got != c.cleared {
			t.Errorf("%q with X cleared: got %q, %v", c.text, got, err)
		}
	}
}

func clearCollection(n *yamledit.Node) {
	if n.Kind != yamledit.Scalar {
		n.Clear()
	}
}

var errDiffers = errors.New("the text does not read as the tree")

// edited changes the value of the first key X, and returns the new text. It returns "" if there is none.
func edited(text string, change func(*yamledit.Node)) (string, error) {
	document := parseSmall(text)
	if document == nil {
		return "", nil
	}
	for key := range document.Root.Scalars() {
		if !key.IsKey() || key.Value != "X" {
			continue
		}
		change(key.Beside())
		edits, err := document.Edits()
		if err != nil {
			return "", err
		}
		output := yamledit.Apply(text, edits)
		if written := parseSmall(output); written == nil || meaningOf(written.Root) != meaningOf(document.Root) {
			return output, errDiffers
		}
		return output, nil
	}
	return "", nil
}

// meaningOf is String, without the quotes that depend on whether a document starts like JSON.
func meaningOf(n *yamledit.Node) string {
	if n.Kind == yamledit.Scalar {
		return n.Tag() + " " + string(n.JSON())
	}
	var children []string
	for _, child := range n.Content {
		children = append(children, meaningOf(child))
	}
	return fmt.Sprint(n.Tag(), n.Kind, children)
}

// parseSmall returns nil unless text is one valid document.
func parseSmall(text string) *yamledit.Document {
	document, err := yamledit.Parse(yamledit.Source{Text: text, Line: 1}, yamledit.Limits{Bytes: 1 << 20, Nodes: 1000, Depth: 50})
	if err != nil || document.Root == nil || len(yamledit.Split(text)) != 1 {
		return nil
	}
	return document
}

// FuzzRemove removes or clears an entry. The text must read back as the tree, or be refused.
func FuzzRemove(f *testing.F) {
	f.Add("a: &x\n  X: |\n    t\n  b: 1\nc: *x\n")
	f.Add("- {a: 1, X: [b, {c: d}], # e\n  f: }\n")
	f.Add("a:\r\n- ? X\r\n  : !!seq\r\n    - 'b'\r\n  c:\r\n")
	f.Add("{X: 1}: c")
	f.Add("a: &x\n  X: \n  &B: 1\nc: *x")
	f.Fuzz(func(t *testing.T, text string) {
		for _, change := range []func(*yamledit.Node){(*yamledit.Node).Remove, clearCollection} {
			if output, err := edited(text, change); err != nil && !errors.Is(err, yamledit.ErrUnsafeEdit) {
				t.Fatalf("%v: %q", err, output)
			}
		}
	})
}
