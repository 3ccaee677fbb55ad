package yamledit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

var quickSamples = []string{
	"", "# a\n--- # b\n\n",
	"# head\n--- # c\na: 1\nb:\n- c: d # e\n  f:\n  -\n  - - g\n\n  # h\n\"i\": 'j''k'\nl:\n",
	"- é: a b\n    c\n\n   - d\n  e:\n    f#g:h\n- \"a\\\n  \\ b\\t \n\n c\\u00e9\\x41\"\n- 'a\n b'",
	"a: |\n  b\n   \n  \tc\n\nd: >-  # e\n  f\n  g\n\n  h\n   i\n  j\n # k\nl: |+\n m\n\n",
	"a: [b, 'c', {d: e:f, \"g\": []}, ${H}, ]\n${I:-j: k}: ${L#m} #${N}\no: {}\n",
	"{\n  \"a\":[1.5, null], # b\n\n\"c\":\n {\"d\": \"\\\\/\", e: f\\/}\n}\n",
}

// describe spells out all that a parser decides.
func describe(n *Node, text *strings.Builder) {
	if n == nil {
		return
	}
	fmt.Fprintln(text, n.Kind, n.Style, n.Tag(), Quote(n.Value), n.offset(), n.position(), n.index, n.inFlow, n.isFlow, len(n.Content), n.parent == nil)
	for _, child := range n.Content {
		describe(child, text)
	}
}

// checkQuick reports whether the quick parser takes a document, and fails if the library reads it otherwise.
func checkQuick(t *testing.T, source Source, limits Limits) bool {
	t.Helper()
	root, ok := quickParse(&Document{source: source, limits: limits})
	if !ok {
		return false
	}
	document, err := parseWithLibrary(&Document{source: source, limits: limits, isJSON: jsonStart.MatchString(source.Text)})
	if err != nil {
		t.Fatalf("the library gives %+v, %v for %q", document, err, source.Text)
	}
	var got, want strings.Builder
	describe(root, &got)
	describe(document.Root, &want)
	if got.String() != want.String() {
		t.Fatalf("%q is:\n%s\nand to the library:\n%s", source.Text, &got, &want)
	}
	return true
}

func TestQuickParserTakesCommonYAML(t *testing.T) {
	for _, text := range quickSamples {
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			if !checkQuick(t, Source{Text: saved, Line: 7}, DefaultLimits()) {
				t.Errorf("%q is left to the library", saved)
			}
		}
	}
}

func TestQuickParserOnTheCorpus(t *testing.T) {
	taken, all := 0, 0
	for name, text := range testkit.ReadTree(t, testkit.Corpus(t)) {
		if !strings.HasSuffix(name, ".yaml") {
			continue
		}
		for _, source := range Split(text) {
			all += len(source.Text)
			if checkQuick(t, source, DefaultLimits()) {
				taken += len(source.Text)
			}
		}
	}
	t.Logf("%d of %d bytes", taken, all)
	if taken < all*9/10 {
		t.Error("more than a tenth is left to the library")
	}
}

var pieces = strings.Split("\n;\n ;\n  ;\n   ;\n    ;\r\n; ;\t;a;b c;é;a: ;a:;: ;:;- ;-;? ;#; # c;';\";'';\\;\\n;[;];{;};, ;|;|-\n  ;>;>\n  ;+;${A};${A:-;---;...;&;*;!;%", ";")

// FuzzQuickParse checks that the library reads whatever the quick parser takes, and as the same tree.
// It also takes each byte for a piece of YAML, which reaches deep structures far sooner.
func FuzzQuickParse(f *testing.F) {
	for _, text := range quickSamples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		limits := Limits{Bytes: 1 << 20, Nodes: 60, Depth: 6}
		checkQuick(t, Source{Text: text, Line: 1}, limits)
		var spelled []byte
		for i := range min(len(text), 40) {
			spelled = append(spelled, pieces[int(text[i])%len(pieces)]...)
			checkQuick(t, Source{Text: string(spelled), Line: 1}, limits)
		}
	})
}
