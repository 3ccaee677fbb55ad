package imageref

import (
	"testing"

	"github.com/distribution/reference"
	"pgregory.net/rapid"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestMain(m *testing.M) {
	testkit.SeedProperties()
	m.Run()
}

func TestUsualReferencesAreValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(usualReference.String()).Draw(t, "text")
		if _, err := reference.Parse(text); isValid(text) != (err == nil) {
			t.Fatalf("the library says %v", err)
		}
	})
}
