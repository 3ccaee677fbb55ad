package live

import (
	"fmt"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestASourceTakesPartOfAField(t *testing.T) {
	object, err := NewObject(kube.Ref{Kind: "Thing"}, []byte(`{"host": "db.example.com:5432", "id": 9007199254740993, "empty": "", "ca.crt": "x", "list": [1, 2]}`))
	if err != nil {
		t.Fatal(err)
	}
	const missing, wrong = "(missing)", "(wrong)"
	for _, c := range []struct{ path, pattern, value, want string }{
		{path: "$.id", want: "9007199254740993"},
		{path: `.ca\.crt`, want: "x"},
		{path: "$.list", want: "[1,2]"},
		{path: "$.host[0:-5]", want: "db.example.com"},
		{path: "$.host", pattern: `:(\d+)`, want: "5432"},
		{path: "$.host", pattern: `(\w+)\..*:(?P<port>\d+)`, value: `\1-${port}`, want: "db-5432"},
		{path: "$.absent", want: missing},
		{path: "$.empty", want: missing},
		{path: "$.list[*]", want: wrong},
		{path: "$.host", pattern: "^x", want: wrong},
		{path: "$.host", pattern: "(d)(b)", want: wrong},
		{path: "$.host", pattern: "(d)", value: `\2`, want: wrong},
	} {
		value, err := Source{SourcePath: c.path, Pattern: c.pattern, Value: c.value}.From(object)
		if err != nil {
			value.Text = map[bool]string{true: missing, false: wrong}[IsMissing(err)]
		}
		if value.Text != c.want {
			t.Errorf("%+v: got %q, %v", c, value.Text, err)
		}
	}
}

func TestFindFollowsKeysAndIndexes(t *testing.T) {
	object := yamledit.FirstRoot(`{list: [{a/b~c: x}], "0": z}`)
	for path, want := range map[string]string{`$.list[-1]["a/b~c"]`: "x at [list 0 a/b~c]", `$["0"]`: "z at [0]", "$": "", "$.list[1]": ""} {
		n, steps, err := Find(object, path)
		if got := fmt.Sprint(n.Text(), " at ", steps); (err == nil) != (want != "") || err == nil && got != want {
			t.Errorf("%s: got %s, %v", path, got, err)
		}
	}
}
