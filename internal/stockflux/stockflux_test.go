package stockflux_test

import (
	"errors"
	"testing"

	"github.com/flux-transform/flux-transform/internal/stockflux"
)

func variable(value string) func(string) (string, bool) {
	return func(name string) (string, bool) { return value, name == "v" }
}

func TestWhatFluxMakesOfAValue(t *testing.T) {
	const fails = ""
	for _, c := range []struct {
		scalar, value string
		isItem        bool
		want          string
	}{
		{scalar: "${v}", value: "0440", want: "288"},
		{scalar: "${v}", value: "yes", want: "true"},
		{scalar: "${v}", value: "", want: "null"},
		{scalar: "${v}", value: `"1"`, want: `"1"`},
		{scalar: "${v}", value: "a #b", want: `"a"`},
		{scalar: "${v}", value: "a\nb", want: `"ab"`},
		{scalar: "${v}", value: "[a, 1]", want: `["a",1]`},
		{scalar: "$${v}", want: `"${v}"`},
		{scalar: "a: ${v}", value: "1", want: `"a: 1"`},
		{scalar: "a: ${v}", value: "it's", want: fails},
		{scalar: "${v}", value: "a: b", want: fails},
		{scalar: "${v}", value: "a: b", isItem: true, want: `{"a":"b"}`},
		{scalar: "${undefined}", want: fails},
	} {
		got, err := stockflux.Substitute(c.scalar, c.isItem, variable(c.value))
		if got != c.want || errors.Is(err, stockflux.ErrFails) != (c.want == fails) {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestCheckTellsSyntaxFromAMissingValue(t *testing.T) {
	for text, want := range map[string]error{"${v}": nil, "${u:=a}": nil, "${u}": stockflux.ErrFails, "${a.b}": stockflux.ErrSyntax, "${v": stockflux.ErrSyntax} {
		if err := stockflux.Check(text, variable("a")); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}
