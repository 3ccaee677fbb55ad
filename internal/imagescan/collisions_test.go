package imagescan_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/transform/images"
)

func TestCollisions(t *testing.T) {
	whole := func(reference, mirror string) imagescan.Use {
		return imagescan.Use{Reference: reference, Mirror: mirror}
	}
	partial := func(reference, mirror string) imagescan.Use {
		return imagescan.Use{Reference: reference, Mirror: mirror, Partial: true}
	}
	source := func(kind images.Kind, reference, mirror string) imagescan.Use {
		image := partial(reference, mirror)
		image.Kind = kind
		return image
	}
	foreign, own := whole("ghcr.io/a/b:1", "m.test/a/b:1"), whole("m.test/a/b:7", "")
	for name, c := range map[string]struct {
		images []imagescan.Use
		want   string
	}{
		"two hosts, said once": {[]imagescan.Use{foreign, whole("quay.io/a/b:2", "m.test/a/b:2"), whole("quay.io/a/b:3", "m.test/a/b:3")}, "error"},
		"one host, two names":  {[]imagescan.Use{whole("a/b:1", "m.test/a/b:1"), whole("index.docker.io/a/b:1", "m.test/a/b:1")}, ""},
		"without a tag":        {[]imagescan.Use{foreign, partial("quay.io/a/b", "m.test/a/b")}, "error"},
		"whole registries":     {[]imagescan.Use{partial("ghcr.io", "m.test/all"), partial("quay.io", "m.test/all")}, ""},
		"own image first":      {[]imagescan.Use{own, foreign, foreign}, "warning"},
		"own image last":       {[]imagescan.Use{foreign, own, own}, "warning"},
		"another own image":    {[]imagescan.Use{foreign, whole("m.test/a/c:1", "")}, ""},
		"artifact and image":   {[]imagescan.Use{foreign, source(images.Artifact, "quay.io/a/b", "m.test/a/b")}, "error"},
		"chart repositories":   {[]imagescan.Use{source(images.ChartRepository, "ghcr.io", "m.test"), source(images.ChartRepository, "quay.io", "m.test")}, "warning"},
		"charts below a name":  {[]imagescan.Use{foreign, source(images.ChartRepository, "quay.io/a/b", "m.test/a/b")}, ""},
	} {
		var collisions imagescan.Collisions
		var got []string
		for _, image := range c.images {
			if message, isCertain := collisions.Add(image); message != "" {
				got = append(got, map[bool]string{true: "error", false: "warning"}[isCertain])
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}
