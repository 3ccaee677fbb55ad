package postbuild

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

func TestMain(m *testing.M) {
	worker.Serve(kustomize.Task)
	os.Exit(m.Run())
}

// unitsOf returns a function that builds an archive as the Kustomization apps/web, with some variables, always in the same worker.
func unitsOf(t *testing.T) func(archive string) *walk.Unit {
	t.Helper()
	pool := worker.NewPool(1)
	t.Cleanup(pool.Close)
	values := map[string]transform.Variable{
		"WORD": {Value: "web"}, "COUNT": {Value: "3"}, "VERSION": {Value: "1.10"}, "HALF": {Value: "0.5"},
		"BROKEN": {Value: "a: b"}, "PIN": {Value: "987654", Secret: true},
	}
	return func(archive string) *walk.Unit {
		root := tree.Resolve(testkit.WriteTree(t, archive))
		files, err := source.Open(root, source.Packing{})
		if err != nil {
			t.Fatal(err)
		}
		built, faults := (&kustomize.Builder{Workers: pool, Base: root}).Build(t.Context(), kustomize.Request{Source: files, Dir: ".", Substitutes: true})
		if built == nil {
			t.Fatal(faults)
		}
		return &walk.Unit{
			Folder: "apps/web", Built: built, Variables: walk.Variables{Values: values, Substitutes: true}, Options: transform.Options{Variables: values},
		}
	}
}

// object returns an archive with one core object, whose other fields start on line 4.
func object(kind, fields string) string {
	return "-- a.yaml --\napiVersion: v1\nkind: " + kind + "\nmetadata: {name: a}\n" + fields + "\n"
}

func rulesOf(findings fault.List) string {
	var names []string
	for _, d := range findings {
		names = append(names, d.Rule)
	}
	return strings.Join(names, " ")
}

func TestWhichRuleAPlaceholderBreaks(t *testing.T) {
	build := unitsOf(t)
	for _, c := range []struct{ kind, fields, want string }{
		{"ConfigMap", `data: {a: "${WORD}", b: "v${VERSION}", c: "$${ABSENT}", d: "${ABSENT:=x}"}`, ""},
		{"ConfigMap", `data: {a: "${VERSION}"}`, rules.FluxChangesValue},
		{"ConfigMap", `data: {a: "${BROKEN}"}`, rules.FluxFails},
		{"ConfigMap", `data: {"${COUNT}": a}`, ""},
		{"ConfigMap", `data: {a: "${ABSENT}-${ABSENT}"}`, rules.Undefined},
		{"ConfigMap", `data: {a: "cd\necho ${ABSENT}"}`, rules.Unescaped},
		{"ConfigMap", `data: {a: "${ABSENT}\n"}`, rules.Undefined},
		{"ConfigMap", `data: {a: "${user.name}"}`, rules.Unescaped},
		{"Pod", `spec: {containers: [{name: a, args: ["${ABSENT}"]}]}`, rules.Unescaped},
		{"Pod", `spec: {priority: "${COUNT}"}`, ""},
		{"Pod", `spec: {priority: "${WORD}"}`, rules.WrongType},
		{"Pod", `spec: {overhead: {cpu: "${HALF}"}}`, ""},
		{"Secret", "stringData: {a: \"${ABSENT}\"}\nsops: {mac: m}", ""},
	} {
		if got := Findings(t.Context(), build(object(c.kind, c.fields))); rulesOf(got) != c.want {
			t.Errorf("%s: got %v, want %q", c.fields, got, c.want)
		}
	}
}

func TestAnErrorOfTheTransformHidesNoOtherFinding(t *testing.T) {
	unit := unitsOf(t)(object("Pod", "spec:\n  subdomain: ${ABSENT}\n  hostname: ${VERSION}\n  priority: ${WORD}"))
	var got []string
	for _, d := range Findings(t.Context(), unit) {
		got = append(got, fmt.Sprint(d.Line, " ", d.Rule))
	}
	if want := "5 undefined-variable, 6 flux-changes-value, 7 wrong-type"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAFindingShowsNoSecret(t *testing.T) {
	build := unitsOf(t)
	for _, c := range []struct{ kind, fields, secret string }{
		{"ConfigMap", `data: {a: "${PIN}"}`, "987654"},
		{"Secret", `stringData: {a: "hunter2${BROKEN}"}`, "hunter2"},
	} {
		got := Findings(t.Context(), build(object(c.kind, c.fields)))
		if len(got) != 1 || strings.Contains(got[0].Message+got[0].Fix+got[0].Source, c.secret) {
			t.Errorf("%s: got %+v", c.fields, got)
		}
	}
}

func TestASecretGeneratorHidesAPlaceholderFromFlux(t *testing.T) {
	build := unitsOf(t)
	for value, want := range map[string]string{"${WORD}": rules.Hidden, "a-${WORD}": rules.Hidden, "${ABSENT}": rules.Hidden, "a-${ABSENT}": "", "$${WORD}": ""} {
		unit := build("-- kustomization.yaml --\nsecretGenerator: [{name: a, envs: [a.env]}]\n-- a.env --\nkey=" + value + "\n")
		if got := Findings(t.Context(), unit); rulesOf(got) != want || len(got) > 0 && got[0].File != "a.env" {
			t.Errorf("%s: got %v, want %q", value, got, want)
		}
		if got := Differences(t.Context(), unit); len(got) > 0 {
			t.Errorf("%s: the transform does as Flux does, yet got %v", value, got)
		}
	}
}

func TestAPlaceholderThatStaysIsReportedOnlyWhereItIsRefused(t *testing.T) {
	const spec = `spec: {priority: "${COUNT}", containers: [{name: a, args: ["${ABSENT}"]}]}`
	build, pod := unitsOf(t), object("Pod", spec)
	optedOut := build(strings.Replace(pod, "name: a}", "name: a, labels: {"+kube.SubstituteKey+": disabled}}", 1))
	unit := build(pod)
	unit.Variables = walk.Variables{}
	for why, u := range map[string]*walk.Unit{"the object opts out": optedOut, "there are no variables for apps/web": unit} {
		got := Findings(t.Context(), u)
		if rulesOf(got) != rules.NotSubstituted || got[0].Field != "spec.priority" || !strings.HasPrefix(got[0].Message, why) {
			t.Errorf("%s: got %v", why, got)
		}
	}
	unit.Folder = ""
	if got := Findings(t.Context(), unit); len(got) > 0 {
		t.Errorf("what applies the starting folder may substitute, yet got %v", got)
	}
}
