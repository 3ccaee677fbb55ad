package live

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// FuzzPath checks that a slice takes the characters that it names, and that
// any other path finds in an object's YAML what it reads in its JSON.
func FuzzPath(f *testing.F) {
	f.Add("$.data.ca\\.crt", "10.0.0.1:11211", 0, -6)
	f.Add(`.ports[?(@.name=="http")].port`, "héllo😀", -2, 99)
	f.Add("$..name[::-1]", "a", 1, 0)
	object := yamledit.Roots("data: {ca.crt: abc, my-key: é}\nports: [&p {name: http, port: 80}, {<<: *p, name: b}]\n", yamledit.DefaultLimits())[0]
	content, err := decode(object.JSON())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, anyPath, text string, start, end int) {
		if p, err := parsePath(anyPath); err == nil {
			value, readErr := p.read(content)
			if n, _, err := Find(object, anyPath); err == nil && (readErr != nil || n.Is(yamledit.Scalar) && n.Value != value.Text) {
				t.Fatalf("%s finds %s, and reads %q, %v", anyPath, n, value.Text, readErr)
			}
		}
		if !utf8.ValidString(text) {
			return
		}
		p, err := parsePath(fmt.Sprintf("$.a-b[%d:%d]", start, end))
		if err != nil {
			if max(start, end) < 1<<53 && min(start, end) > -1<<53 {
				t.Fatal(err)
			}
			return
		}
		characters := []rune(text)
		index := func(i int) int {
			if i < 0 {
				return max(0, len(characters)+i)
			}
			return min(i, len(characters))
		}
		want := string(characters[index(start):max(index(start), index(end))])
		if got, err := p.read(map[string]jsonValue{"a-b": text}); got.Text != want || (err != nil) != (want == "") {
			t.Fatalf("%q[%d:%d] is %q, %v; want %q", text, start, end, got.Text, err, want)
		}
	})
}

// FuzzCut checks that a cut is never empty, and that escaped text around a group comes out as it is.
func FuzzCut(f *testing.F) {
	f.Add(`(.+):\d+`, `\1`, "10.0.0.1:11211")
	f.Add(`(?P<host>\w+)(x)?`, `${host}$2$$\\1$`, "héllo")
	f.Fuzz(func(t *testing.T, pattern, value, text string) {
		if c, err := newCut(pattern, value); err == nil && c != nil {
			if result, err := c.apply(Value{Text: text}); err == nil && result.Text == "" {
				t.Fatal("an empty result is no error")
			}
		}
		compiled, err := regexp.Compile(pattern)
		if err != nil || pattern == "" || !compiled.MatchString(text) {
			return
		}
		escaped := strings.NewReplacer(`\`, `\\`, "$", "$$").Replace(value)
		c, err := newCut(pattern, escaped+`${0}`+escaped+".")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := c.apply(Value{Text: text}); got.Text != value+compiled.FindString(text)+value+"." {
			t.Fatalf("got %q, %v", got.Text, err)
		}
	})
}
