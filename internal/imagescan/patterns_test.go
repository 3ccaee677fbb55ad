package imagescan

import (
	"slices"
	"testing"
)

func TestWhatAPatternMatches(t *testing.T) {
	kyverno := Use{Object: "ClusterPolicy/a", Field: "spec.rules[0].verifyImages[0].imageReferences[1]"}
	sigstore := Use{Object: "ClusterImagePolicy/a", Field: "spec.images[0].glob"}
	gatekeeper := Use{Object: "K8sAllowedRepos/a", Field: "spec.parameters.repos[0]"}
	other := Use{Object: "Widget/a", Field: "spec.images[0]"}
	for _, c := range []struct {
		at             Use
		pattern, image string
		matches        bool
	}{
		{kyverno, "a.test/*", "a.test/b/c:1", true},
		{kyverno, "a.test/* | b.test/*", "b.test/c:1", true},
		{kyverno, "a.test/b", "a.test/b:1", true},
		{kyverno, "a.test/b", "a.test/bc:1", false},
		{kyverno, "docker.io/library/*", "redis", true},
		{kyverno, "docker.io/redis:*", "redis", true},
		{sigstore, "a.test/*", "a.test/b:1", true},
		{sigstore, "a.test/*", "a.test/b/c:1", false},
		{sigstore, "a.test/**", "a.test/b/c:1", true},
		{sigstore, "*", "docker.io/redis:7", true},
		{sigstore, "*/*", "acme/app:1", true},
		{sigstore, "*/*", "a.test/app:1", false},
		{gatekeeper, "a.test/", "a.test/b/c:1", true},
		{gatekeeper, "a.test/", "m.test/a.test/b:1", false},
		{other, "a.test/*", "a.test/b:1", true},
	} {
		c.at.Reference = c.pattern
		if pattern := c.at.Pattern(); pattern == nil || slices.ContainsFunc(Spellings(c.image), pattern.MatchString) != c.matches {
			t.Errorf("%s in %s, on %s: got the expression %v", c.pattern, c.at.Object, c.image, pattern)
		}
	}
	for _, image := range []Use{{Reference: "a.test/b:1"}, {Reference: "a.test/.*", Selector: true}} {
		if image.Pattern() != nil {
			t.Errorf("%+v is taken for a pattern", image)
		}
	}
}
