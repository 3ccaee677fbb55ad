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
