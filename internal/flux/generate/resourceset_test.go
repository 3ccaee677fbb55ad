package generate

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestInputsAreCombinedByTheStrategy(t *testing.T) {
	provider := func(name, sets string) Provider {
		return Provider{Ref: kube.Ref{Name: name}, Sets: yamledit.FirstRoot(sets).Items()}
	}
	a, b, empty := provider("a", "[{v: 1}, {v: 2}]"), provider("My-B", "[{v: 3}]"), provider("empty", "[]")
	many := provider("many", "["+strings.Repeat("{}, ", 101)+"]")
	const permute, pair, fails = "inputStrategy: {name: Permute}", "<< inputs.a.v >><< inputs.my_b.v >>", "(fails)"
	for _, c := range []struct {
		spec           string
		providers      []Provider
		template, want string
	}{
		{"{}", nil, "once", "once"},
		{"inputsFrom: [{name: a}]", nil, "never", ""},
		{"{}", []Provider{a, b}, "<< inputs.provider.name >>=<< inputs.v >>", "a=1 a=2 My-B=3"},
		{"{}", []Provider{provider("a", "[{id: own}]")}, "<< inputs.id >>", "own"},
		{permute, []Provider{a, empty, b}, pair, "13 23"},
		{"inputStrategy: {name: Permute, includeEmptyProviders: true}", []Provider{a, empty, b}, pair, ""},
		{permute, []Provider{many, many}, "", fails},
		{"inputStrategy: {name: Zip}", []Provider{a}, "", fails},
	} {
		got := fails
		if inputs, fault := Inputs(yamledit.FirstRoot(c.spec), c.providers, 1); fault == nil {
			result, err := execute(Execution{Templates: []string{c.template}, Inputs: inputs, MaxBytes: 100})
			if err != nil {
				t.Fatal(err)
			}
			got = strings.Join(result.Texts, " ") + result.Error
		}
		if got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.spec, c.template, got, c.want)
		}
	}
}

func TestTemplates(t *testing.T) {
	word := strings.Repeat("a", 60)
	for template, want := range map[string]Executed{
		"<< inputs.big >>":                         {Texts: []string{"20261229"}},
		"<< keys inputs.m >><< values inputs.m >>": {Texts: []string{"[a b][2 1]"}},
		"<< toYaml inputs.m >>":                    {Texts: []string{"a: 2\nb: 1"}},
		`<< slugify "Fix/It Now" >>`:               {Texts: []string{"fix-it-now"}},
		`<< slugify "` + word + ` bc d" >>`:        {Texts: []string{word + "-bc"}},
		`<< slugify "` + word + ` bcd" >>`:         {Texts: []string{word}},
		`<< slugify "` + word + `bcde" >>`:         {Texts: []string{word + "bcd"}},
		`<< repeat 101 "x" >>`:                     {IsTooLarge: true},
		"\n<< inputs.absent >>":                    {Line: 2, Error: `no entry for key "absent"`},
		"\n\n" + `<< env "HOME" >>`:                {Line: 3, Error: `function "env" not defined`},
	} {
		got, err := execute(Execution{Templates: []string{template}, Inputs: [][]byte{[]byte(`{"big": 20261229, "m": {"b": 1, "a": 2}}`)}, MaxBytes: 100})
		if err != nil || strings.Join(got.Texts, "") != strings.Join(want.Texts, "") ||
			got.IsTooLarge != want.IsTooLarge || got.Line != want.Line || !strings.Contains(got.Error, want.Error) {
			t.Errorf("%s: got %+v, %v", template, got, err)
		}
	}
}
