package placeholder_test

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func evaluator(value string) placeholder.Evaluator {
	return placeholder.Evaluator{MaxBytes: 1 << 16, Lookup: func(name string) (string, bool) {
		return map[string]string{"v": value}[name], name == "v"
	}}
}

func TestScan(t *testing.T) {
	for text, want := range map[string][]string{
		`a \\ ${v} $v $(v) $`:    {"${v}"},
		"$${v}$$${v}":            {"$$", "$$", "${v}"},
		"${u:=${w:=a}b}}":        {"${u:=${w:=a}b}"},
		"${a.b} ${a[${v}]}":      {"!${a.b}", "!${a[${v}]}"},
		"${ ${v} }":              {"!${", "${v}"},
		"${open\n${v}\n}":        {"!${", "${v}"},
		"${v:x} ${v,^} ${} ${v-": {"!${v:x}", "!${v,^}", "!${", "!${"},
	} {
		tokens, err := placeholder.Scan(text, 32)
		var got []string
		for _, token := range tokens {
			got = append(got, map[bool]string{true: "!"}[token.Kind == placeholder.Malformed]+text[token.Start:token.End])
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

// Where Flux is wrong, bash decides.
func TestOperatorsAgreeWithBash(t *testing.T) {
	bash := testkit.Tool(t, "bash")
	expressions := append(strings.Fields(`${v:+x} ${u:+x} ${v:=${u}} ${v:0:-2} ${v:1:2} ${v:(-2)} ${#v} ${v^^} ${v/#/x} ${v/%/x} ${v/#a/} ${v/%1/}
		${v#*} ${v##*} ${v%*} ${v%%*} ${v#*.} ${v##*.} ${v%.*} ${v%%.*} ${v%[0-9]} ${v#[!a]} ${v%%[[:digit:]]*} ${v#?} ${v%\*} ${v#a*b}`), "${v: -2}")
	for _, value := range []string{"a.b.c1", "éàb*", "abab/22"} {
		command := exec.CommandContext(t.Context(), bash, "-c", `printf '%s\n' "`+strings.Join(expressions, `" "`)+`"`)
		command.Env = []string{"v=" + value, "LC_ALL=C.UTF-8"}
		output, err := command.Output()
		if err != nil {
			t.Skip("this bash is too old:", err)
		}
		for i, want := range strings.Split(strings.TrimSuffix(string(output), "\n"), "\n") {
			token, _ := placeholder.At(expressions[i], 0, 32)
			if got, err := evaluator(value).Eval(token); err != nil || got.Text != want {
				t.Errorf("%s of %q: got %q, %v; bash gives %q", expressions[i], value, got.Text, err, want)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`${v:1:-1}$${v//\//é}${u:=${v%[a-}}${v:😀}`, "héllo")
	f.Fuzz(func(t *testing.T, text, value string) {
		tokens, _ := placeholder.Scan(text, 32)
		end := 0
		for _, token := range tokens {
			if token.Start < end || text[token.Start:token.End] != token.Text {
				t.Fatalf("bad extent of %+v", token)
			}
			end = token.End
			if token.Kind != placeholder.Expression {
				continue
			}
			if result, _ := evaluator(value).Eval(token); utf8.ValidString(text) && utf8.ValidString(value) && !utf8.ValidString(result.Text) {
				t.Fatalf("%s split a character", token.Text)
			}
		}
	})
}

func TestWhatCannotBeEvaluated(t *testing.T) {
	for _, c := range []struct{ text, value, want string }{
		{"${u}", "", "variable u is not defined"},
		{"${v:=${u}}", "", "variable u is not defined"},
		{"${u:?not ${v}}", "hunter2", "variable u is required, and is empty or not defined: not ${v}"},
		{"${v:${v}}", "hunter2", placeholder.ErrBadOffset.Error()},
		{"${v//a/${v}}", strings.Repeat("a", 1<<10), placeholder.ErrTooLarge.Error()},
		{"${u:=${v}${v}}", strings.Repeat("a", 1<<16), placeholder.ErrTooLarge.Error()},
	} {
		token, _ := placeholder.At(c.text, 0, 32)
		if _, err := evaluator(c.value).Eval(token); err == nil || err.Error() != c.want {
			t.Errorf("%s: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestAResultKnowsWhetherItHoldsTextOfTheExpression(t *testing.T) {
	for text, want := range map[string]placeholder.Value{
		"${v:=x}":       {Text: "a"},
		"${v:?x}":       {Text: "a"},
		"${u:=${v}}":    {Text: "a"},
		"${u:+x}":       {},
		"${u=x}":        {Text: "x", Literal: true},
		"${v:+x}":       {Text: "x", Literal: true},
		"${u:-x${v}}":   {Text: "xa", Literal: true},
		"${u:=${w:=x}}": {Text: "x", Literal: true},
	} {
		token, _ := placeholder.At(text, 0, 32)
		if got, err := evaluator("a").Eval(token); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestOperatorsAtTheirEdges(t *testing.T) {
	for text, want := range map[string]string{
		// The pattern of a replacement is plain text, and an empty one matches nothing.
		"${v/a/x}": "x.a*", "${v//a/x}": "x.x*", "${v/a*/x}": "a.x", "${v//${u:=}/x}": "a.a*", "${v/#./x}": "a.a*", "${v/%./x}": "a.a*",
		"${v:9}": "", "${v:2:9}": "a*", "${v#[z-a]}": "a.a*",
	} {
		token, _ := placeholder.At(text, 0, 32)
		if got, err := evaluator("a.a*").Eval(token); err != nil || got.Text != want {
			t.Errorf("%s: got %q, %v; want %q", text, got.Text, err, want)
		}
	}
}

func TestTheDepthLimitCountsNestingAndNotNeighbours(t *testing.T) {
	for text, want := range map[string]error{
		"${a:=${b}${c}${d}} ${e}": nil, "${e} ${a:=${b:=${c}}}": placeholder.ErrTooDeep,
	} {
		if _, err := placeholder.Scan(text, 2); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func TestFirstUsePassesOverWhatIsNotSubstituted(t *testing.T) {
	for text, want := range map[string]string{
		"${other} ${b:=x} ${a}": "b", "$${a} ${b}": "b", "${a.x} ${b}": "b", "${a:=${c,^}} ${b}": "b", "$a ${other}": "",
		"${other:=x${#b}}": "b",
	} {
		if got := placeholder.FirstUse(text, func(name string) bool { return name != "other" }); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// Flux's rule is ^[_[:alpha:]][_[:alpha:][:digit:]]*$, whose classes are ASCII.
func TestWhichNamesFluxAccepts(t *testing.T) {
	for name, want := range map[string]bool{"_": true, "azAZ_09": true, "": false, "1a": false, "a-b": false, "a.b": false, "é": false} {
		if err := placeholder.CheckName(name); (err == nil) != want {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
