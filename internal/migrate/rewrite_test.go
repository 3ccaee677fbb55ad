package migrate

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const head = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: a}
spec:
  sourceRef: {kind: GitRepository, name: git} # stays
`

func TestAMovedKustomizationKeepsOnlyItsSecrets(t *testing.T) {
	const secret = `{"substituteFrom":[{"kind":"Secret","name":"s"}]}`
	for name, test := range map[string]struct{ fields, want string }{
		"no Secret": {"postBuild: {substitute: {a: b}, substituteFrom: [{kind: ConfigMap, name: c}]}", "null"},
		"flow":      {"postBuild: {substitute: {a: b}, substituteFrom: [{kind: ConfigMap, name: c}, {kind: Secret, name: s}], substituteStrategy: Always}", secret},
		"block": {
			"postBuild:\n  substituteFrom:\n  - kind: Secret\n    name: s\n    optional: true\n  - kind: ConfigMap\n    name: c\n  - kind: Secret\n    name: '1'\n  substitute:\n    a: b",
			`{"substituteFrom":[{"kind":"Secret","name":"s","optional":true},{"kind":"Secret","name":"1"}]}`,
		},
		"merge key":  {"postBuild:\n  <<: {substitute: {a: b}}\n  substitute: {c: d}\n  substituteFrom: [{kind: Secret, name: s}]", secret},
		"decryption": {"decryption: {provider: sops}\npostBuild: {substitute: {a: b}}", `{"substitute":{"a":"b"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := (&Move{}).Rewrite(yamledit.Source{Text: head + "  " + yamledit.IndentLines(test.fields, "  ", "") + "\n", Line: 1})
			if err != nil {
				t.Fatal(err)
			}
			got := yamledit.Roots(text, yamledit.NoLimits())[1].Get("spec", "postBuild")
			if !isSame(got, yamledit.FirstRoot(test.want)) || !strings.Contains(text, "# stays") {
				t.Errorf("want the comment, and the postBuild %s, in:\n%s", test.want, text)
			}
		})
	}
}

func TestRewriteKeepsLineEndsAndTheByteOrderMark(t *testing.T) {
	asOnWindows := func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }
	for _, fields := range []string{
		"  patches:\n  - patch: |\n      a: b\n      c: d\n  postBuild:\n    substitute: {a: b}\n",
		"  targetNamespace: &shared a\n  serviceAccountName: *shared\n", // The Kustomization is written anew.
	} {
		want, err := (&Move{}).Rewrite(yamledit.Source{Text: head + fields, Line: 1})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := (&Move{}).Rewrite(yamledit.Source{Text: asOnWindows(head + fields), Line: 1}); err != nil || got != asOnWindows(want) {
			t.Errorf("got %q and %v, want %q", got, err, asOnWindows(want))
		}
	}
}

func TestTheSpecOfASourceTransform(t *testing.T) {
	const shared = "{images: {registry: example.com}, charts: true, substitute: {a: b}, suspend: true, undefined: "
	for name, test := range map[string]struct {
		move         Move
		fields, want string
	}{
		"only build fields":   {Move{}, "path: ./a, namePrefix: b, prune: true, serviceAccountName: c", "build: {path: ./a, namePrefix: b}"},
		"the strategy Always": {Move{}, "postBuild: {substituteStrategy: Always, substitute: {a: '1.10'}}", "build: {}, always: true, substitute: {a: '1.10'}"},
		"dependencies":        {Move{}, "dependsOn: [{name: a, namespace: b}, {name: c, readyExpr: d}]", "build: {}, dependsOn: [{name: a, namespace: b}]"},
		"recursive":           {Move{Recursive: true}, "serviceAccountName: a", "build: {}, recursive: true, serviceAccountName: a"},
		"another cluster":     {Move{Recursive: true}, "serviceAccountName: a, kubeConfig: {secretRef: {name: b}}", "build: {}"},
		"a parent's empty":    {Move{Shared: yamledit.FirstRoot(shared + "empty}")}, "", "build: {}, images: {registry: example.com}, charts: true, undefined: empty"},
		"a parent's keep":     {Move{Shared: yamledit.FirstRoot(shared + "keep}")}, "", "build: {}, images: {registry: example.com}, charts: true"},
		"a parent's patch": {
			Move{Patched: yamledit.FirstRoot("{" + fromGit + ", postBuild: {substitute: {a: patched}}}")},
			"postBuild: {substitute: {a: written}}", "build: {}, substitute: {a: patched}",
		},
	} {
		text, err := test.move.Rewrite(yamledit.Source{Text: kustomization(fromGit + ", " + test.fields), Line: 1})
		if err != nil || !isSame(yamledit.FirstRoot(text).Get("spec"), yamledit.FirstRoot("{"+fromGit+", "+test.want+"}")) {
			t.Errorf("%s: want %s, got %v and:\n%s", name, test.want, err, text)
		}
	}
}

func TestTheMetadataOfASourceTransform(t *testing.T) {
	const (
		written = "{name: a, namespace: team, labels: {shard: b}, finalizers: [c]}"
		kept    = "namespace: team, labels: {shard: b}"
		madeFor = "flux-transform.dev/made-for: a"
	)
	generated := func(shared string) Move { return Move{IsGenerated: true, Shared: yamledit.FirstRoot(shared)} }
	for name, test := range map[string]struct {
		move               Move
		named, annotations string
	}{
		"in Git":                  {Move{}, "a", ""},
		"with a suffix":           {Move{Suffix: otherName, IsGenerated: true}, "a-transformed", madeFor},
		"a shared placeholder":    {generated("{ignore: '${A}'}"), "a", madeFor + ", kustomize.toolkit.fluxcd.io/substitute: disabled"},
		"one that Flux may fill":  {generated("{ignore: '${A}', undefined: keep}"), "a", madeFor},
		"one in an unshared part": {generated("{substitute: {a: '${A}'}}"), "a", madeFor},
	} {
		want := kept + ", name: " + test.named
		if test.annotations != "" {
			want += ", annotations: {" + test.annotations + "}"
		}
		text, err := test.move.Rewrite(yamledit.Source{Text: strings.Replace(head, "{name: a}", written, 1), Line: 1})
		if err != nil {
			t.Fatal(err)
		}
		roots := yamledit.Roots(text, yamledit.NoLimits())
		if !isSame(roots[0].Get("metadata"), yamledit.FirstRoot("{"+want+"}")) || !isSame(roots[1].Get("metadata"), yamledit.FirstRoot(written)) {
			t.Errorf("%s: want %s, and the Kustomization's as it was, in:\n%s", name, want, text)
		}
		if got := roots[1].Get("spec", "sourceRef", "name").Text(); got != test.named {
			t.Errorf("%s: the Kustomization reads %s, want %s", name, got, test.named)
		}
	}
}

func TestAMovedKustomizationReadsFromItsOwnNamespace(t *testing.T) {
	const foreign = "{kind: GitRepository, name: git, namespace: other}"
	text, err := (&Move{}).Rewrite(yamledit.Source{Text: kustomization("path: ./apps, sourceRef: " + foreign), Line: 1})
	if err != nil {
		t.Fatal(err)
	}
	roots := yamledit.Roots(text, yamledit.NoLimits())
	if !isSame(roots[0].Get("spec", "sourceRef"), yamledit.FirstRoot(foreign)) ||
		!isSame(roots[1].Get("spec"), yamledit.FirstRoot("{path: ./, sourceRef: {kind: ExternalArtifact, name: a}}")) {
		t.Errorf("got:\n%s", text)
	}
}

func TestTwoMovesAreEqualIfTheyGiveTheSameSourceTransform(t *testing.T) {
	patched := func(suffix, fields string) *Move {
		return &Move{Suffix: suffix, Patched: yamledit.FirstRoot("{" + fromGit + ", " + fields + "}")}
	}
	for name, test := range map[string]struct {
		a, b *Move
		want bool
	}{
		"both stay":               {nil, nil, true},
		"one stays":               {&Move{}, nil, false},
		"another name":            {patched("", ""), patched(otherName, ""), false},
		"another variable":        {patched("", "postBuild: {substitute: {a: b}}"), patched("", "postBuild: {substitute: {a: c}}"), false},
		"a field that Flux keeps": {patched("", "prune: true"), patched("", "prune: false"), true},
	} {
		if test.a.Equal(test.b) != test.want || test.b.Equal(test.a) != test.want {
			t.Errorf("%s: want %t both ways", name, test.want)
		}
	}
}
