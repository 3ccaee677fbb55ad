package secret_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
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

func TestRedactLeavesNoPartOfALongerValue(t *testing.T) {
	var values secret.Values
	values.Add("hunter")
	values.Add("hunter-two\n  second line\n")
	for text, want := range map[string]string{
		"a hunter-two b": "a (secret) b", "hunter, hunter": "(secret), (secret)", "- second line": "- (secret)", "hunt": "hunt",
	} {
		if got := values.Redact(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestWhichLinesAMessageMayShow(t *testing.T) {
	var values secret.Values
	values.Add("hunter")
	for text, want := range map[string]string{
		"a: 1\r\nb: hunter\nc: 2":            "a: 1||c: 2",
		"kind: Secret\na: ${A}\nb: x${A}":    "|a: ${A}|",
		"kind: Secret\na: b\n---\nkind: Pod": "||---|kind: Pod",
		"secretGenerator: []\na: b":          "|",
		"a\x00: b":                           "",
	} {
		lines := slices.Collect(values.Lines(yamledit.Source{Text: text, Line: 1}.Documents()))
		if got := strings.Join(lines, "|"); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestALineWithALoginInAURLIsNotShown(t *testing.T) {
	for line, isShown := range map[string]bool{
		"url: https://user:password@a.test/b":         false,
		"url: http://a.test/b?sig=c":                  false,
		"url: https://a.test/b?c=d&X-Amz-Signature=e": false,
		"url: https://a.test/b?private_token=c":       false,
		"url: https://a.test/b@v1":                    true,
		"url: https://a.test # by b@a.test":           true,
		"url: https://a.test/token?signed=true":       true,
	} {
		lines := slices.Collect(secret.Values{}.Lines(yamledit.Source{Text: line, Line: 1}.Documents()))
		if want := map[bool]string{true: line}[isShown]; !slices.Equal(lines, []string{want}) {
			t.Errorf("%s: got %q", line, lines)
		}
	}
}
