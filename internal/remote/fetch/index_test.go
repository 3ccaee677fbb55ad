package fetch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

func TestShapesOfAnIndex(t *testing.T) {
	const usual = `apiVersion: v1
entries:
  other:
  - description: |
      web:
      - version: 9.0.0
    version: 8.0.0
  "web":
  # A comment.
  - {version: 1.0.0+a, created: 2020-01-01T00:00:00Z}

  - version: 1.0.0+b
    created: "2021-01-01T00:00:00.5Z"
  -
    version: 1.0
  zoo: []
generated: now
`
	for name, text := range map[string]string{
		"usual":    usual,
		"CRLF":     strings.ReplaceAll(usual, "\n", "\r\n"),
		"indented": "entries:\n    web:\n        - version: 1.0\n        - version: 1.0.0+b",
		"alias":    "entries:\n  other:\n  - &a {version: 1.0.0+b}\n  web:\n  - version: 1.0\n  - *a\n",
		"merge":    "more: &a\n  web: [{version: 1.0}, {version: 1.0.0+b}]\nentries:\n  other:\n  - version: 1\n  <<: *a\n",
		"one line": "entries:\n  other:\n  - version: 1\n  'web' : [{version: 1.0}, {version: 1.0.0+b}]\n",
		"flow":     "entries: {web: [{version: 1.0}, {version: 1.0.0+b}]}\n",
		"JSON":     `{"entries": {"web": [{"version": "1.0"}, {"version": "1.0.0+b", "urls": ["a\/b"]}]}}`,
	} {
		for asked, want := range map[string]string{"*": "1.0.0+b", "1.0": "1.0"} {
			if got, err := newIndex(nil, text).choose("web", asked); err != nil || got.Version != want {
				t.Errorf("%s, %s: got %q, %v, want %s", name, asked, got.Version, err, want)
			}
		}
	}
	if _, err := newIndex(nil, "<html></html>").choose("web", ""); err == nil {
		t.Error("a web page is an index")
	}
}

func TestOnlyOneChartOfAnIndexIsParsed(t *testing.T) {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nentries:\n")
	for chart := range 100 {
		fmt.Fprintf(&text, "  chart%d:\n  - version: %[1]d.0.0\n  - version: %[1]d.1.0\n", chart)
	}
	index := newIndex(nil, text.String())
	index.whole = nil
	for _, misspelt := range []string{"chrat1", "chart", "hart1", "chart1.", ""} {
		if _, err := index.choose(misspelt, ""); network.KindOf(err) != network.NotFound {
			t.Errorf("%q: got %v", misspelt, err)
		}
	}
	for _, chart := range []int{0, 50, 99} {
		if got, err := index.choose(fmt.Sprint("chart", chart), ""); err != nil || got.Version != fmt.Sprint(chart, ".1.0") {
			t.Errorf("chart %d: got %q, %v", chart, got.Version, err)
		}
	}
}
