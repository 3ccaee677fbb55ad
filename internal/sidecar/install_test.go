package sidecar

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// Users install these with a Flux Kustomization, which often has a postBuild.
func TestWhatUsersApplySurvivesPostBuild(t *testing.T) {
	for _, dir := range []string{"../../deploy", "../../charts/flux-transform"} {
		for name, text := range testkit.ReadTree(t, dir) {
			testkit.SurvivesPostBuild(t, name, text)
		}
	}
}
