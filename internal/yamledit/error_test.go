package yamledit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestAnErrorSaysWhereAndWhy(t *testing.T) {
	// Each document starts on line 11 of its file.
	for _, c := range []struct{ text, place, cause string }{
		{"a: 1\né: \xff\n", "12:4:", "not UTF-8"},
		{"a: b\x1b\n", "11:5:", "U+001B"},
		{"a\x00:\x00", "11:2:", "NUL bytes"},
		{"\ufeff\ufeffa: 1\n", "11:1:", "two byte order marks"},
		{"a:\n\tb: 1\n", "12:1:", "indented with a tab"},
		{"a: 1\nb: \"open\nc: 2\n", "12:4:", "end of stream"},
		{"a: 1\nb: [c,\n  d\n", "12:4:", "expected ',' or ']'"},
		{"a: &x [b, *x]\n", "11:11:", "a node that contains it"},
		{"a: 1\nb: *hunter2\n", "12:4:", "refers to no anchor"},
		{"a: 1\r---\rb: 2\r", "11:", "LF or CRLF"},
	} {
		_, err := yamledit.Parse(yamledit.Source{Text: c.text, Line: 11}, yamledit.DefaultLimits())
		if err == nil || !strings.HasPrefix(err.Error(), c.place) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: got %v, want %s and %s", c.text, err, c.place, c.cause)
		}
	}
}

func TestAnErrorDoesNotQuoteAPasswordThatReadsAsAnAlias(t *testing.T) {
	_, err := yamledit.Parse(yamledit.Source{Text: "password: *hunter2\n", Line: 1}, yamledit.DefaultLimits())
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestLimitsCountAnAliasAsAllThatItStandsFor(t *testing.T) {
	// Expanded, this has 13 nodes, 4 levels and 302 bytes in its scalars. Its text is shorter than that.
	text := "a: &x [" + strings.Repeat("b", 50) + ", " + strings.Repeat("c", 50) + "]\nd: [*x, *x]\n"
	for limits, want := range map[yamledit.Limits]error{
		{Bytes: 302, Nodes: 13, Depth: 4}: nil,
		{Bytes: 301, Nodes: 13, Depth: 4}: yamledit.ErrTooLarge,
		{Bytes: 302, Nodes: 12, Depth: 4}: yamledit.ErrTooManyNodes,
		{Bytes: 302, Nodes: 13, Depth: 3}: yamledit.ErrTooDeep,
	} {
		if _, err := yamledit.Parse(yamledit.Source{Text: text, Line: 1}, limits); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", limits, err, want)
		}
	}
}

func TestDecodeChangesOnlySoundUTF16(t *testing.T) {
	for content, want := range map[string]string{
		"\xff\xfea\x00\xe9\x00":    "aé",
		"\xfe\xff\xd8\x3d\xde\x00": "\U0001f600",
		"\ufeffa":                  "\ufeffa",
		// Half a code unit, and half a surrogate pair.
		"\xff\xfea\x00b":        "\xff\xfea\x00b",
		"\xfe\xff\xd8\x3d\x00a": "\xfe\xff\xd8\x3d\x00a",
	} {
		if got := yamledit.Decode(content); got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}
