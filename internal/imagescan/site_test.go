package imagescan

import (
	"testing"

	"github.com/flux-transform/flux-transform/transform/images"
)

func TestMoveTo(t *testing.T) {
	mirror, err := images.New(images.Options{Mirror: map[string]string{"a.test": "m.test/a"}, SkipImage: []string{"a.test/skipped"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		site Site
		want string
	}{
		{Site{Reference: "a.test/b:1"}, "m.test/a/b:1"},
		{Site{Reference: "a.test", Form: Registry}, "m.test/a"},
		{Site{Reference: "a.test/b:1", Left: pushed}, "left"},
		{Site{Reference: "a.test/b:1", Left: insideText}, "missed"},
		{Site{Reference: "a.test/skipped:1", Left: insideText}, "left"},
		{Site{Reference: "m.test/a/b:1", Left: insideText}, "left"},
		{Site{Reference: "other.test/b:1", Left: insideText}, "left"},
		{Site{Reference: "b", Left: hostless}, "missed"},
		{Site{Reference: "a.test/b::1"}, "missed"},
		{Site{Left: unnamedImage}, "missed"},
	} {
		move := c.site.MoveTo(mirror)
		got := move.Name
		if move.Left != nil {
			got = map[bool]string{false: "left", true: "missed"}[move.Left.Fix != ""]
		}
		if got != c.want {
			t.Errorf("%q, left for %v: got %s, want %s", c.site.Reference, c.site.Left, got, c.want)
		}
	}
}

// Each value is an image from one strength of its place on, and at no weaker place.
func TestAWeakerPlaceNeedsMoreOfAValue(t *testing.T) {
	for text, weakest := range map[string]promise{
		"ghcr.io/a/b:1": anywhere, "example.com/a/b:1": setting, "redis:7": hinted, "example.com/a/b": named,
		"redis": certain, "logo.png": certain, "db.example.com:5432": certain, "node.kubernetes.io/role:NoSchedule": certain,
	} {
		for p := anywhere; p <= certain; p++ {
			if isSite, left := judge(text, p); (isSite && left == nil) != (p >= weakest) {
				t.Errorf("%s at strength %d: got %t, %v", text, p, isSite, left)
			}
		}
	}
}
