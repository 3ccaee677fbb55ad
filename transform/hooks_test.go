package transform_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestSubstitutedSeesValuesAndMayLeaveImages(t *testing.T) {
	options := with("V", "1")
	options.Images.Registry = "m.test"
	hooks.Of(&options).Substituted = func(object *yamledit.Node) bool { return object.Get("spec", "hostname").Text() == "keep-1" }
	const containers = "\n  containers: [{image: %s/c:1}]\n"
	checkMarked(t, options, pod+"  hostname: keep-«${V}→1»"+fmt.Sprintf(containers, "a.test")+
		"---\n"+pod+"  hostname: move-«${V}→1»"+fmt.Sprintf(containers, "«a→m».test"))
}

func TestListImagesNeedsNoMirror(t *testing.T) {
	const input = pod + "  containers: [{image: a.test/c:1}]\n"
	result := run(t, transform.Options{ListImages: true}, input)
	if len(result.Images) != 1 || result.Images[0].Reference != "a.test/c:1" || string(result.Files[0].Data) != input {
		t.Errorf("got %+v", result)
	}
	if listed := run(t, transform.Options{}, input).Images; len(listed) != 0 {
		t.Errorf("without the option, got %+v", listed)
	}
}

func TestOmitRepeatsKeepsTheFirstMirroredImageAndAllThatAreLeft(t *testing.T) {
	var options transform.Options
	options.Images.Registry, hooks.Of(&options).OmitRepeats = "m.test", true
	input := strings.Repeat("---\n"+pod+"  containers: [{image: a.test/c:1}, {image: m.test/d:1}]\n", 2)
	result := run(t, options, input)
	var listed []string
	for _, image := range result.Images {
		listed = append(listed, image.Reference)
	}
	if got := strings.Join(listed, " "); got != "a.test/c:1 m.test/d:1 m.test/d:1" || strings.Contains(string(result.Files[0].Data), "a.test") {
		t.Errorf("listed %s, and wrote\n%s", got, result.Files[0].Data)
	}
}

func TestFilesContextReturnsTheCause(t *testing.T) {
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	options, seen := with("V", "1"), 0
	hooks.Of(&options).Substituted = func(*yamledit.Node) bool {
		seen++
		cancel(cause)
		return false
	}
	input := strings.Repeat("---\n"+configMap, 3)
	result, err := newTransformer(t, options).FilesContext(ctx, []transform.File{{Name: "in.yaml", Data: []byte(input)}})
	if result != nil || !errors.Is(err, cause) || seen != 1 {
		t.Errorf("got %v and %v after %d objects", result, err, seen)
	}
}

func TestDiagnosticHasItsVariableAndAdvice(t *testing.T) {
	for _, placeholder := range []string{"${HOTS}", "${HOTS:?}"} {
		d := run(t, with("HOST", "a"), configMap+"  k: "+placeholder+"\n").Diagnostics[0]
		fix := advice.Of(&d).In(func(term advice.Term) string { return "<" + term.Name + ">" })
		if d.Variable != "HOTS" || !strings.HasPrefix(fix, "did you mean HOST?") || !strings.Contains(fix, "<var>") || advice.Of(&d).In(advice.Flags) != d.Fix {
			t.Errorf("got %+v, with the fix %q", d, fix)
		}
	}
}

// Each suggestion looks at every variable, so their number must not grow with the input.
func TestOnlyTheFirstNamesOfARunGetSuggestions(t *testing.T) {
	var input strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&input, "---\n%s  k: ${some_variable_x%d}\n", configMap, i)
	}
	diagnostics := run(t, with("some_variable_1", "a"), input.String()).Diagnostics
	if len(diagnostics) != 1000 {
		t.Fatalf("got %d diagnostics", len(diagnostics))
	}
	for i, d := range diagnostics {
		if strings.Contains(d.Fix, "did you mean") != (i < 100) || !strings.Contains(d.Fix, "set it") {
			t.Fatalf("diagnostic %d has the fix %q", i, d.Fix)
		}
	}
}
