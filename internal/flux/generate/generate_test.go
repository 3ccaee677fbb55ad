package generate_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestAnArtifactGeneratorCopiesAsSourceWatcherDoes(t *testing.T) {
	repository := source.Empty()
	for _, name := range []string{"a/x.yaml", "a/sub/y.yaml", "b.yaml"} {
		if err := repository.Add(name, source.File{}.WithData([]byte("k: v\n"))); err != nil {
			t.Fatal(err)
		}
	}
	const fails = "(fails)"
	for entry, want := range map[string]string{
		`from: "@r/b.yaml", to: "@artifact/c.yaml"`:            "c.yaml",
		`from: "@r/b.yaml", to: "@artifact/c/"`:                "c/b.yaml",
		`from: "@r/a", to: "@artifact/c"`:                      "c/a/sub/y.yaml c/a/x.yaml",
		`from: "@r/a/**", to: "@artifact/c"`:                   "c/sub/y.yaml c/x.yaml",
		`from: "@r/a/*.yaml", to: "@artifact/"`:                "a/x.yaml",
		`from: "@r/a/**", to: "@artifact/", exclude: [y.yaml]`: "x.yaml",
		`from: "@r/absent", to: "@artifact/", optional: true`:  "",
		`from: "@r/absent", to: "@artifact/"`:                  fails,
		`from: "@other/b.yaml", to: "@artifact/"`:              fails,
		`from: "@r/../b.yaml", to: "@artifact/"`:               fails,
		`from: "@r/b.yaml", to: "@artifact/../b.yaml"`:         fails,
	} {
		spec := yamledit.FirstRoot("artifacts: [{name: out, copy: [{" + entry + "}]}]")
		artifacts, failure := generate.Artifacts(t.Context(), spec, map[string]*source.Source{"r": repository}, transform.Limits{})
		got := []string{fails}
		if failure == nil {
			got = nil
			for file := range artifacts[0].Files.Files(".") {
				got = append(got, file.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %+v", entry, got, failure)
		}
	}
}

func TestSelects(t *testing.T) {
	labels := yamledit.FirstRoot("{team: a}")
	for selector, want := range map[string]bool{
		"{}": true, "matchLabels: {team: a}": true, "matchLabels: {team: b}": false, `matchLabels: {tier: ""}`: false,
		"matchExpressions: [{key: team, operator: In, values: [b, a]}]": true,
		"matchExpressions: [{key: team, operator: NotIn, values: [a]}]": false,
		"matchExpressions: [{key: tier, operator: NotIn, values: [a]}]": true,
		"matchExpressions: [{key: tier, operator: Exists}]":             false,
		"matchExpressions: [{key: tier, operator: DoesNotExist}]":       true,
	} {
		if got := generate.Selects(yamledit.FirstRoot(selector), labels); got != want {
			t.Errorf("%s: got %t", selector, got)
		}
	}
}
