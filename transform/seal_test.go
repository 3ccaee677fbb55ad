package transform_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

func TestAnObjectIsSealedIfFluxWouldChangeIt(t *testing.T) {
	options := transform.Options{Seal: true, Variables: map[string]transform.Variable{"ID": {Value: "1234567890123456789"}}}
	for value, isSealed := range map[string]bool{
		`$${ID}`: true, `${ID}`: true, `-9007199254740993`: true, `"\ta\nb"`: true,
		`"${ID}"`: false, `9007199254740992`: false, `"a\n\tb"`: false, `$a`: false, `"0012"`: false,
	} {
		_, result := byUs(t, options, "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\nvalue: "+value+"\n")
		output := string(result.Files[0].Data)
		if strings.Contains(output, kube.SubstituteKey) != isSealed {
			t.Errorf("%s: want sealed to be %t in:\n%s", value, isSealed, output)
		}
		if want, _ := byUs(t, transform.Options{}, output); !isSealed && byFlux(t, options, output) != want {
			t.Errorf("%s: Flux changes:\n%s", value, output)
		}
	}
}
