package yamledit_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestSplit(t *testing.T) {
	for _, want := range [][]string{
		{"# head\n---\na: 1\n", "--- # next\nb: |\n  ---\n", "---"},
		{"a: 1\r\n...\r\n", "%YAML 1.2\r\n---\r\n---x: 2\r\n"},
		{"a: 1\n", "---\n", "\ufeffb: 2\n", "\ufeff---\nc: 3\n"},
	} {
		var got []string
		for _, source := range yamledit.Split(strings.Join(want, "")) {
			if before := strings.Join(got, ""); source.Offset != len(before) || source.Line != 1+strings.Count(before, "\n") {
				t.Errorf("wrong start of %+v", source)
			}
			got = append(got, source.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJoin(t *testing.T) {
	got := yamledit.Join([]string{"", "\ufeffa: 1", "\ufeffb: 2\n", "# c\n---\nc: 3\n", "# only\n", "%YAML 1.1\n---\nd: 4\n"})
	if want := "\ufeffa: 1\n---\nb: 2\n# c\n---\nc: 3\n# only\n...\n%YAML 1.1\n---\nd: 4\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestRead(t *testing.T) {
	for text, want := range map[string]yamledit.Reading{
		"0440": {Type: yamledit.Int, Canonical: "288"}, "1_000": {Type: yamledit.Int, Canonical: "1000"},
		"1e3": {Type: yamledit.Int, Canonical: "1000"}, "1.10": {Type: yamledit.Float, Canonical: "1.1"},
		"Off": {Type: yamledit.Bool, Canonical: "false"}, "~": {Type: yamledit.Null, Canonical: "null"},
		"oFF": {}, ".inf": {}, "3 #c": {}, "1.2.3": {},
	} {
		if got := yamledit.Read(text); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestNodeLimitCountsNodesAndNotText(t *testing.T) {
	lines := strings.Repeat("    - [a, b], c: d\n", 50)
	for text, tooMany := range map[string]bool{
		// These do not parse, so only the count before parsing can refuse them for their size.
		"a: [" + strings.Repeat("b,", 50): true, strings.Repeat("- a\n", 50) + "}": true, strings.Repeat("k:\n  - a: b\n", 50) + "}": true,
		"a: |\n" + lines: false, "- a: >-\n" + lines: false, "a: \"\\\"\n" + lines + "  \"": false, "a:\n  'it''s\n" + lines + "  '": false,
		"a: b" + strings.Repeat(", [b,", 50): false, strings.Repeat("# a: [b,\n", 50): false,
	} {
		_, err := yamledit.Parse(yamledit.Source{Text: text, Line: 1}, yamledit.Limits{Bytes: 1 << 20, Nodes: 10, Depth: 10})
		if errors.Is(err, yamledit.ErrTooManyNodes) != tooMany || !tooMany && err != nil {
			t.Errorf("%.30q: got %v", text, err)
		}
	}
}

func TestJSONEscapesCountOnlyInDoubleQuotes(t *testing.T) {
	for text, want := range map[string][]string{`{"a": "\/"}`: {"a", "/"}, `{"a": &b '\/'}`: {"a", `\/`}, `{"\/": '\/'}`: nil} {
		var got []string
		if document := parseSmall(text); document != nil {
			got = values(document.Root)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func values(root *yamledit.Node) []string {
	var all []string
	for n := range root.Scalars() {
		all = append(all, n.Value)
	}
	return all
}

// FuzzPatch replaces each X in each scalar. The text must read back as the tree, or be refused.
func FuzzPatch(f *testing.F) {
	f.Add("a: &x X\nb: *x\nc: [X, 'X', \"\\tX\"] # X\n", "1")
	f.Add("- |+\n  X\n\n- >2\n   a X\n  b\n- ? X\n  : !!str X\n  c: a\n   X\n", "a\n b\n")
	f.Add("\ufeff{\"é\\/\": \"X\\ud83d\\ude00X\"}\r\n", "\"")
	f.Fuzz(func(t *testing.T, text, value string) {
		document := parseSmall(text)
		if document == nil || !utf8.ValidString(value) {
			return
		}
		for n := range document.Root.Scalars() {
			if at := strings.LastIndexByte(n.Value, 'X'); at >= 0 {
				n.PositionAt(at)
				n.Patch([]yamledit.Edit{{Start: at, End: at + 1, Text: value}})
			}
		}
		edits, err := document.Edits()
		if errors.Is(err, yamledit.ErrUnsafeEdit) {
			return
		}
		output := yamledit.Apply(text, edits)
		written, err := yamledit.Parse(yamledit.Source{Text: output, Line: 1}, yamledit.DefaultLimits())
		if err != nil || !slices.Equal(values(written.Root), values(document.Root)) {
			t.Fatalf("%v: %q does not read as %q", err, output, values(document.Root))
		}
	})
}
