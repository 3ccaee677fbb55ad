package yamledit_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestJSONIsWhatKubernetesReads(t *testing.T) {
	for text, want := range map[string]string{
		"[0440, yes, ~, 1.50, 0x10]":                                   `[288,true,null,1.5,16]`,
		`['0440', "yes", 1.2.3, !!str 1]`:                              `["0440","yes","1.2.3","1"]`,
		`[!!int 1, !!int "2", !!float 1.5, !!bool true, !!int "${a}"]`: `[1,2,1.5,true,"${a}"]`,
		"a:\nb: |-\n  1\n":                                             `{"a":null,"b":"1"}`,
		// A mapping's own keys win over merged ones, and an earlier merged mapping wins over a later one.
		"{<<: {a: 1, b: 1}, a: 2}":     `{"a":2,"b":1}`,
		"<<: [{a: 1}, {a: 2, b: 2}]":   `{"a":1,"b":2}`,
		"<<: {<<: {a: 1, b: 1}, a: 2}": `{"a":2,"b":1}`,
		"'<<': {a: 1}":                 `{"<<":{"a":1}}`,
	} {
		root := yamledit.FirstRoot(text)
		if got, copied := string(root.JSON()), string(root.Snapshot().JSON()); got != want || copied != want {
			t.Errorf("%q: got %s, and %s of a snapshot; want %s", text, got, copied, want)
		}
	}
}

func TestSortedKeepsTheLastOfARepeatedKeyAndAllDigits(t *testing.T) {
	got := yamledit.FirstRoot("{b: 1, a: {z: 9007199254740993, c: '1'}, b: 2}").Sorted().JSON()
	if want := `{"a":{"c":"1","z":9007199254740993},"b":2}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFormatWritesBlockYAMLOfTheSameMeaning(t *testing.T) {
	for text, want := range map[string]string{
		"{a: {b: [c, {d: 1, e: []}], f: {}}}": "a:\n  b:\n  - c\n  - d: 1\n    e: []\n  f: {}\n",
		"{'on': 'off', a: off, b: 'c'}":       "\"on\": \"off\"\na: off\nb: c\n",
		`a: "b\nc"`:                           "a: |-\n  b\n  c\n",
		`a: "b\n\nc\n"`:                       "a: |\n  b\n\n  c\n",
		`a: "b\n\n"`:                          "a: |+\n  b\n\n",
		`a: " b\nc\n"`:                        "a: |2\n   b\n  c\n",
		// No block can hold these.
		`a: "\n"`:     `a: "\n"` + "\n",
		`a: "b\r\nc"`: `a: "b\r\nc"` + "\n",
	} {
		if got := (yamledit.Formatter{}).Format(yamledit.FirstRoot(text)); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAChosenStyleIsUsedOnlyIfItCanHoldTheValue(t *testing.T) {
	for style, want := range map[yamledit.Style]string{
		yamledit.Plain:  "- a\n- \"1\"\n- 2\n",
		yamledit.Quoted: "- \"a\"\n- \"1\"\n- 2\n",
		yamledit.Block:  "- |-\n  a\n- |-\n  1\n- 2\n",
	} {
		formatter := yamledit.Formatter{Spell: func(*yamledit.Node) (yamledit.Style, string, bool) { return style, "", true }}
		if got := formatter.Format(yamledit.FirstRoot("[a, '1', 2]")); got != want {
			t.Errorf("style %d: got %q, want %q", style, got, want)
		}
	}
}

func TestUnquoteTakesExactlyOneQuotedScalar(t *testing.T) {
	// An empty result stands for a refusal.
	for text, want := range map[string]string{
		`"a\"\n"`: "a\"\n", `'it''s\n'`: `it's\n`, `a`: "", `"a\"`: "", `"a" # c`: "", `"\q"`: "",
	} {
		if got, ok := yamledit.Unquote(text); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %t", text, got, ok)
		}
	}
}
