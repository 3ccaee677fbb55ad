package testkit

import (
	"testing"

	"github.com/fluxcd/pkg/envsubst"
)

// SurvivesPostBuild checks that Flux's strict substitution leaves a text as it is.
func SurvivesPostBuild(t testing.TB, name, text string) {
	t.Helper()
	got, err := envsubst.Eval(text, func(string) (string, bool) { return "", false })
	if err != nil || got != text {
		t.Errorf("a Kustomization with postBuild would change %s, or fail on it: %v", name, err)
	}
}
