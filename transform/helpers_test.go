package transform_test

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestMain(m *testing.M) {
	testkit.SeedProperties()
	m.Run()
}

// The starts of objects whose next field is a string, an integer, or has no schema.
const (
	configMap  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: demo\ndata:\n"
	deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: demo\nspec:\n"
	custom     = "apiVersion: example.test/v1\nkind: Widget\nmetadata:\n  name: demo\nspec:\n"
	pod        = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: demo\nspec:\n"
)

// with returns options with variables, given as names and values in turn.
func with(pairs ...string) transform.Options {
	options := transform.Options{Variables: map[string]transform.Variable{}}
	for i := 0; i < len(pairs); i += 2 {
		options.Variables[pairs[i]] = transform.Variable{Value: pairs[i+1]}
	}
	return options
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func newTransformer(t failer, options transform.Options) *transform.Transformer {
	t.Helper()
	transformer, err := transform.New(options)
	if err != nil {
		t.Fatalf("New: %v", err)
	}
	return transformer
}

func run(t failer, options transform.Options, input string) *transform.Result {
	t.Helper()
	return newTransformer(t, options).Stream("in.yaml", []byte(input))
}

func render(t failer, options transform.Options, input string) string {
	t.Helper()
	result := run(t, options, input)
	if err := result.Err(); err != nil {
		t.Fatalf("%v\nin:\n%s", err, input)
	}
	return string(result.Files[0].Data)
}

func runTree(t failer, options transform.Options, archive string) *transform.Result {
	t.Helper()
	var files []transform.File
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files = append(files, transform.File{Name: file.Name, Data: file.Data})
	}
	return newTransformer(t, options).Files(files)
}

// marked returns the two texts that «old→new» marks in one.
func marked(text string) (before, after string) {
	for {
		same, rest, ok := strings.Cut(text, "«")
		before, after = before+same, after+same
		if !ok {
			return before, after
		}
		change, rest, _ := strings.Cut(rest, "»")
		old, updated, _ := strings.Cut(change, "→")
		before, after, text = before+old, after+updated, rest
	}
}

// checkMarked transforms a marked text, and compares the output byte for byte.
func checkMarked(t *testing.T, options transform.Options, text string) {
	t.Helper()
	input, want := marked(text)
	if got := render(t, options, input); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// checkMarkedTree is checkMarked for a txtar archive.
func checkMarkedTree(t *testing.T, options transform.Options, text string) *transform.Result {
	t.Helper()
	input, want := marked(text)
	result := runTree(t, options, input)
	if err := result.Err(); err != nil {
		t.Fatal(err)
	}
	for i, file := range txtar.Parse([]byte(want)).Files {
		if got := string(result.Files[i].Data); got != string(file.Data) {
			t.Errorf("%s is:\n%s\nwant:\n%s", file.Name, got, file.Data)
		}
	}
	return result
}

func rulesOf(result *transform.Result) string {
	var rules []string
	for _, diagnostic := range result.Diagnostics {
		rules = append(rules, diagnostic.Rule)
	}
	return strings.Join(rules, " ")
}
