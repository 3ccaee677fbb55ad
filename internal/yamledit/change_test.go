package yamledit_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// rewritten returns a document's text after a change to the value of its key k.
func rewritten(t *testing.T, text string, change func(*yamledit.Node)) string {
	t.Helper()
	document, err := yamledit.Parse(yamledit.Source{Text: text, Line: 1}, yamledit.DefaultLimits())
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	change(document.Root.Get("k"))
	edits, err := document.Edits()
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return yamledit.Apply(text, edits)
}

func TestAStringKeepsItsStyleIfThatCanHoldIt(t *testing.T) {
	for _, c := range []struct{ name, text, value, want string }{
		{"plain", "k: a # c\n", "b,c", "k: b,c # c\n"},
		{"a comma in brackets", "{k: a}", "b,c", `{k: "b,c"}`},
		{"a boolean of YAML 1.1", "k: a\n", "no", "k: \"no\"\n"},
		{"the same digits", "k: 1\n", "1", "k: \"1\"\n"},
		{"what would be a comment", "k: a\n", "b #c", "k: \"b #c\"\n"},
		{"a time of day", "k: a\n", "12:30", "k: \"12:30\"\n"},
		{"single quotes", "k: 'a'\n", "it's", "k: 'it''s'\n"},
		{"two lines in single quotes", "k: 'a'\n", "b\nc", "k: \"b\\nc\"\n"},
		{"JSON", `{"k": 1}`, "b", `{"k": "b"}`},
		{"no value", "k:\nz: 1\n", "b", "k: b\nz: 1\n"},
		{"a block that loses its last line feed", "k: | # c\n    a\nz: 1\n", "b\nc", "k: |- # c\n    b\n    c\nz: 1\n"},
		{"a block that gains one", "k: |-\r\n  a\r\nz: 1\r\n", "b\n", "k: |\r\n  b\r\nz: 1\r\n"},
		{"a block that gains two", "k: |-\n  a\nz: 1\n", "b\n\n", "k: |+\n  b\n\nz: 1\n"},
		{"a control character in a block", "k: | # c\n  a\nz: 1\n", "\x1b", "k: \"\\u001b\" # c\nz: 1\n"},
		{"an anchor, whose alias keeps its value", "k: &x a\nz: *x\n", "b", "k: &x b\nz: a\n"},
		{"an alias, whose anchor keeps its value", "z: &x a\nk: *x\n", "b", "z: &x a\nk: b\n"},
	} {
		if got := rewritten(t, c.text, func(n *yamledit.Node) { n.SetString(c.value) }); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestALiteralDoesNotRunIntoAComment(t *testing.T) {
	for text, want := range map[string]string{
		"k: 'a'# c\n":            "k: 1 # c\n",
		"k: |- # c\n  a\nz: b\n": "k: 1 # c\nz: b\n",
	} {
		if got := rewritten(t, text, func(n *yamledit.Node) { n.SetLiteral("1") }); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRetagAsStringChangesOnlyATagThatIsThere(t *testing.T) {
	for text, want := range map[string]string{
		"k: !!int 1 # !c\n": "k: !!str 1 # !c\n", "k: &x !!bool true\n": "k: &x !!str true\n", "k: 1\n": "k: 1\n",
	} {
		if got := rewritten(t, text, (*yamledit.Node).RetagAsString); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAnEmbeddedDocumentIsWrittenInTheStyleOfItsHost(t *testing.T) {
	change := func(host *yamledit.Node) {
		var documents []*yamledit.Document
		for _, source := range yamledit.Split(host.Value) {
			document, err := host.ParseEmbedded(source)
			if err != nil {
				t.Fatal(err)
			}
			document.Root.Get("a").SetString("on")
			documents = append(documents, document)
		}
		if err := host.WriteEmbedded(documents); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		"k: |\n  a: b # c\n  ---\n  a: 'd'\n": "k: |\n  a: \"on\" # c\n  ---\n  a: 'on'\n",
		`k: "a: b\n\x7a: 1"`:                  `k: "a: \"on\"\n\x7a: 1"`,
	} {
		if got := rewritten(t, text, change); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
