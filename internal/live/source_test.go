package live

import (
	"fmt"
	"strings"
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

func TestWhichVariablesAreInvalidWhateverTheObjectHolds(t *testing.T) {
	longest := "$." + strings.Repeat("a", maxPathLength-2)
	for _, c := range []struct {
		change func(*Variable)
		want   string
	}{
		{func(v *Variable) { v.SourcePath = longest }, ""},
		{func(v *Variable) { v.SourcePath = longest + "a" }, "longer than 1024 bytes"},
		{func(v *Variable) { v.SourcePath = "{.data.host}" }, "not JSONPath"},
		{func(v *Variable) { v.Name = "a-b" }, "not a variable name"},
		{func(v *Variable) { v.SourceRef.Kind = "" }, "needs a kind and a name"},
		{func(v *Variable) { v.SourceRef.Name = "" }, "needs a kind and a name"},
		{func(v *Variable) { v.Value = "x" }, "value needs a pattern"},
		{func(v *Variable) { v.Pattern = "(?=a)" }, "not RE2"},
		{func(v *Variable) { v.Pattern, v.Value = "(?P<host>.+)", "${port}" }, "names the group port"},
	} {
		v := Variable{Name: "host", Source: hostOf("a")}
		c.change(&v)
		if err := v.Check(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", v, err, c.want)
		}
	}
}

func TestOnlyAWholeFieldThatIsNoStringIsJSON(t *testing.T) {
	object, err := NewObject(kube.Ref{Kind: "Thing"}, []byte(`{"port": 5432, "text": "5432", "off": false, "map": {"a": "<&>"}}`))
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[Source]Value{
		{SourcePath: "$.port"}:                {Text: "5432", IsJSON: true},
		{SourcePath: "$.text"}:                {Text: "5432"},
		{SourcePath: "$.port", Pattern: ".+"}: {Text: "5432"},
		{SourcePath: "$.off"}:                 {Text: "false", IsJSON: true},
		{SourcePath: "$.map"}:                 {Text: `{"a":"<&>"}`, IsJSON: true},
	} {
		if got, err := source.From(object); got != want {
			t.Errorf("%+v: got %+v, %v", source, got, err)
		}
	}
}

func TestAMutationsSourceDefaultsToTheObjectsNamespace(t *testing.T) {
	mutations, err := ParseMutations("[{sourceRef: {kind: Service, name: a}}, {sourceRef: {kind: Service, name: a, namespace: other}}]", "own")
	if err != nil || len(mutations) != 2 {
		t.Fatalf("got %+v, %v", mutations, err)
	}
	if near, far := mutations[0], mutations[1]; near.SourceRef.Namespace != "own" || !near.IsNearby || far.SourceRef.Namespace != "other" || far.IsNearby {
		t.Errorf("got %+v", mutations)
	}
}

func TestAnAnnotationIsReadStrictly(t *testing.T) {
	for annotation, want := range map[string]string{
		"[{patern: a}]":                `"patern"`,
		"[{sourceRef: {nmespace: a}}]": `"nmespace"`,
		"[{token: a, token: b}]":       `"token"`,
		"{token: a}":                   "not a list",
	} {
		if _, err := ParseMutations(annotation, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", annotation, err, want)
		}
	}
}
