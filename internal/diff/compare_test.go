package diff_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diff"
)

func TestOurOwnRewriteOfAReleaseIsHiddenOnlyWhereItsEffectShows(t *testing.T) {
	definition := func(spec string) string { return manifest("HelmRelease/r", "", "spec: {"+spec+"}") }
	rendered := func(written, mirror string) diff.Side {
		owner := release(manifest("Pod/p", "", "image: "+mirror))
		owner.AsWritten = definition(written)
		return side(folder(definition(written+", values: {registry: "+mirror+"}")), owner)
	}
	base, failed := rendered("interval: 1m", "a"), rendered("interval: 1m", "b")
	failed.Owners[1].Unseen = "no chart"
	noEffect := rendered("interval: 1m", "b")
	noEffect.Owners[1].Objects = base.Owners[1].Objects
	for name, c := range map[string]struct {
		head          diff.Side
		shown, hidden string
	}{
		"only the rewrite":      {rendered("interval: 1m", "b"), "Changed (1):\n  Pod/p", "spec.values"},
		"the user's change too": {rendered("interval: 2m", "b"), `spec.interval: "1m" -> "2m"`, "spec.values"},
		"the head is unseen":    {failed, `spec.values.registry: "a" -> "b"`, "Pod/p"},
		"nothing else differs":  {noEffect, `spec.values.registry: "a" -> "b"`, "Pod/p"},
	} {
		result := diff.Compare(base, c.head)
		if got := result.Text(); !strings.Contains(got, c.shown) || strings.Contains(got, c.hidden) {
			t.Errorf("%s: want %q and no %q in:\n%s", name, c.shown, c.hidden, got)
		}
		if !strings.Contains(result.JSON(), "spec.values.registry") {
			t.Errorf("%s: the JSON lacks the rewrite: %s", name, result.JSON())
		}
	}
}

func TestASecretNameIsMaskedOnBothSides(t *testing.T) {
	named := func(value string) diff.Side {
		return side(with(folder(manifest("Pod/zq/web-zq", "", "a: "+value)), func(o *diff.Owner) { o.Cluster = "zq-edge" }))
	}
	for _, knowing := range []int{0, 1} {
		sides := []diff.Side{named("1"), named("2")}
		sides[knowing].SecretNames = []string{"", "zq"}
		check(t, diff.Compare(sides[0], sides[1]).List(), "changed   Pod/(secret)/(secret)  in root, cluster (secret)")
	}
}
