package secret_test

import (
	"fmt"
	"testing"

	"github.com/flux-transform/flux-transform/internal/secret"
)

func TestValuesAreFoundAmongFewAndAmongMany(t *testing.T) {
	for _, count := range []int{1, 500} {
		var values secret.Values
		for i := range count {
			values.Add(fmt.Sprintf("Hunter-%d-x", i))
		}
		clone := values.Clone()
		clone.Add("other")
		for text, want := range map[string]bool{
			"a Hunter-0-x b": true, "hunter-0-x": true, "SHVudGVyLTAteA==": true, "Hunter-0-": false, "Hunter-500-x": false, "other": false, "": false,
		} {
			if values.In(text) != want {
				t.Errorf("among %d, In(%q) is not %t", count, text, want)
			}
		}
	}
}

func TestAShortValueIsFoundOnlyOnRequest(t *testing.T) {
	var values secret.Values
	values.Add("Q7\n")
	values.Add("")
	for text, want := range map[string]bool{"app-q7": true, "Q7": true, "q": false, "": false} {
		if values.In(text) || values.Clone().ShortIn(text) != want {
			t.Errorf("for %q, In is %t and ShortIn is not %t", text, values.In(text), want)
		}
	}
}
