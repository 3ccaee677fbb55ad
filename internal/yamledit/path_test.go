package yamledit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// marked returns the first scalar that holds an X.
func marked(t *testing.T, root *yamledit.Node) *yamledit.Node {
	t.Helper()
	for n := range root.Scalars() {
		if strings.Contains(n.Value, "X") {
			return n
		}
	}
	t.Fatal("no scalar holds an X")
	return nil
}

func TestPathAndStepsLeadToANode(t *testing.T) {
	for _, c := range []struct{ text, path, steps string }{
		{"spec: {ports: [a, {name: X}]}", "spec.ports[1].name", "spec ports 1 name"},
		{"a-b: {c.d/e: X}", `a-b["c.d/e"]`, "a-b c.d/e"},
		{"a: {<<: {b: X}}", "a.b", "a b"},
		{"a: {<<: [{c: 1}, {b: [X]}]}", "a.b[0]", "a b 0"},
	} {
		root := yamledit.FirstRoot(c.text)
		n := marked(t, root)
		if path, steps := n.Path(root), strings.Join(n.Steps(), " "); path != c.path || steps != c.steps {
			t.Errorf("%s: got %s and %q", c.text, path, steps)
		}
		if last, rest := root.Follow(strings.Fields(c.steps)); last != n || len(rest) > 0 {
			t.Errorf("%s: Follow stops before %q", c.text, rest)
		}
	}
}

func TestAPathNeverHoldsTheValueOfAVariable(t *testing.T) {
	root := yamledit.FirstRoot("${KEY}:\n  a: ${MAP}\n")
	value := root.Get("${KEY}", "a")
	root.Content[0].SetString("hunter2")
	value.SetCollection(yamledit.FirstRoot("hunter3: {hunter4: X}"))
	if got := marked(t, value).Path(root); got != "${KEY}.a" {
		t.Errorf("got %s", got)
	}
}

func TestPositionAtFindsAByteOfTheValueInTheFile(t *testing.T) {
	for text, want := range map[string]yamledit.Position{
		"é: éX":                   {Line: 1, Column: 5},
		"\ufeffa: X":              {Line: 1, Column: 4},
		`a: "\u00e9\nX"`:          {Line: 1, Column: 13},
		"a: &x !!str 'b''X'":      {Line: 1, Column: 17},
		"a: >\r\n  b\r\n  cX\r\n": {Line: 3, Column: 4},
		"---\n---\na: b\n  X\n":   {Line: 4, Column: 3},
	} {
		n := marked(t, yamledit.FirstRoot(text))
		if got := n.PositionAt(strings.Index(n.Value, "X")); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestAnEmbeddedNodeIsPlacedThroughItsHost(t *testing.T) {
	root := yamledit.FirstRoot("patch: |\n  a: 1\n  ---\n  b: [X]\n")
	host := root.Get("patch")
	document, err := host.ParseEmbedded(yamledit.Split(host.Value)[1])
	if err != nil {
		t.Fatal(err)
	}
	if n := marked(t, document.Root); n.Path(root) != "patch.b[0]" || n.Position() != (yamledit.Position{Line: 4, Column: 7}) {
		t.Errorf("got %s at %v", n.Path(root), n.Position())
	}
}

func TestCounterpartIsTheSamePlaceOrTheNearestAbove(t *testing.T) {
	n := marked(t, yamledit.FirstRoot("a: {b: 1, c: X}"))
	for _, c := range []struct {
		other   string
		steps   []string
		isExact bool
	}{
		{"a: {b: 1, renamed: 2}", []string{"a", "renamed"}, true},
		{"a: {c: 2}", []string{"a", "c"}, true},
		{"a: {b: 1}", []string{"a"}, false},
		{"a: text", []string{"a"}, false},
		{"{d: 1, e: 2}", nil, false},
	} {
		if found, isExact := n.Counterpart(yamledit.FirstRoot(c.other)); !slices.Equal(found.Steps(), c.steps) || isExact != c.isExact {
			t.Errorf("%s: got %q, %t", c.other, found.Steps(), isExact)
		}
	}
}
