package transform_test

import (
	"fmt"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
)

func TestResultOutlivesTheInput(t *testing.T) {
	options := with("V", "1")
	options.Images.Registry = "m.test"
	input := []byte("kind: Pod\nspec:\n  containers:\n  - image: a.b/c:1\n    args:\n    - |\n      ${V}\n      x\n    - ${UNDEFINED}\n")
	result := newTransformer(t, options).Stream("in.yaml", input)
	if len(result.Changes) != 2 || len(result.Images) != 1 || len(result.Diagnostics) != 1 {
		t.Fatalf("got %+v", result)
	}
	before := fmt.Sprintf("%#v", result)
	clear(input)
	if after := fmt.Sprintf("%#v", result); after != before {
		t.Errorf("got %s\nwant %s", after, before)
	}
}

func TestUnchangedOutputOutlivesTheInput(t *testing.T) {
	const text = "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n"
	for _, handling := range []transform.Handling{transform.Detect, transform.Force, transform.Copy} {
		input := []byte(text)
		result := newTransformer(t, with("V", "1")).Files([]transform.File{{Name: "in.yaml", Data: input, Handling: handling}, {Name: "other.txt", Data: input}})
		clear(input)
		for _, output := range result.Files {
			if string(output.Data) != text {
				t.Errorf("handling %d: %s is %q", handling, output.Name, output.Data)
			}
		}
	}
}

func TestTextStandsForData(t *testing.T) {
	const utf16 = "\xff\xfea\x00:\x00 \x00$\x00{\x00V\x00}\x00"
	options := with("V", "x")
	options.Limits.FileBytes = len(utf16)
	transformer := newTransformer(t, options)
	for _, c := range []struct {
		text     string
		handling transform.Handling
		want     string
	}{{"a: ${V}", transform.Force, "a: x"}, {utf16, transform.Force, "a: x"}, {utf16, transform.Copy, utf16}} {
		result := transformer.Files([]transform.File{{Name: "in.yaml", Text: c.text, Handling: c.handling}})
		if result.Err() != nil || string(result.Files[0].Data) != c.want {
			t.Errorf("%q: got %+v", c.text, result)
		}
	}
	if transformer.Files([]transform.File{{Name: "in.yaml", Text: utf16 + "\n"}}).Err() == nil {
		t.Error("a text past the limit is accepted")
	}
}
