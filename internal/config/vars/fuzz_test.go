package vars

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/transform"
)

func parse(text string) (map[string]transform.Variable, fault.List) {
	r := reader{variables: map[string]transform.Variable{}, faults: &fault.List{}}
	r.readDotenv(text)
	return r.variables, *r.faults
}

// FuzzDotenv checks that line ends make no difference to any file, and that any
// value, once quoted, reads back exactly and changes no other.
func FuzzDotenv(f *testing.F) {
	f.Add("# c\nexport A=1.10 # d\n B = 'x\ny'\nC=\"a\\\"\" #\nD=", "a\"\nB=$x\\n #")
	f.Fuzz(func(t *testing.T, text, value string) {
		text = strings.ReplaceAll(text, "\r", "")
		want, faults := parse(text)
		if got, other := parse(strings.ReplaceAll(text, "\n", "\r\n")); !maps.Equal(got, want) || len(other) != len(faults) {
			t.Fatalf("with CRLF: got %v, %v; want %v, %v", got, other, want, faults)
		}
		if faults.Failed() || !utf8.ValidString(value) {
			return
		}
		spellings := []string{`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`).Replace(value) + `"`}
		if !strings.ContainsAny(value, "'\r") {
			spellings = append(spellings, "'"+value+"' # c")
		}
		want["V"], want["LAST"] = transform.Variable{Value: value}, transform.Variable{Value: "1"}
		for _, spelling := range spellings {
			if got, faults := parse(text + "\nexport V=" + spelling + "\nLAST=1"); faults.Failed() || !maps.Equal(got, want) {
				t.Fatalf("%s: got %v, %v; want %v", spelling, got, faults, want)
			}
		}
	})
}
