package transform_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
)

func TestCollisionsAcrossCalls(t *testing.T) {
	whole := func(reference, mirror string) transform.Image {
		return transform.Image{Reference: reference, Mirror: mirror}
	}
	partial := func(reference, mirror string) transform.Image {
		return transform.Image{Reference: reference, Mirror: mirror, Partial: true}
	}
	source := func(kind, reference, mirror string) transform.Image {
		image := partial(reference, mirror)
		image.Object, image.Field = kind+"/a", "spec.url"
		return image
	}
	foreign, own := whole("ghcr.io/a/b:1", "m.test/a/b:1"), whole("m.test/a/b:7", "")
	for name, c := range map[string]struct {
		images []transform.Image
		want   string
	}{
		"two hosts, said once": {[]transform.Image{foreign, whole("quay.io/a/b:2", "m.test/a/b:2"), whole("quay.io/a/b:3", "m.test/a/b:3")}, "error"},
		"one host, two names":  {[]transform.Image{whole("a/b:1", "m.test/a/b:1"), whole("index.docker.io/a/b:1", "m.test/a/b:1")}, ""},
		"without a tag":        {[]transform.Image{foreign, partial("quay.io/a/b", "m.test/a/b")}, "error"},
		"whole registries":     {[]transform.Image{partial("ghcr.io", "m.test/all"), partial("quay.io", "m.test/all")}, ""},
		"own image first":      {[]transform.Image{own, foreign, foreign}, "warning"},
		"own image last":       {[]transform.Image{foreign, own, own}, "warning"},
		"another own image":    {[]transform.Image{foreign, whole("m.test/a/c:1", "")}, ""},
		"artifact and image":   {[]transform.Image{foreign, source("OCIRepository", "quay.io/a/b", "m.test/a/b")}, "error"},
		"chart repositories":   {[]transform.Image{source("HelmRepository", "ghcr.io", "m.test"), source("HelmRepository", "quay.io", "m.test")}, "warning"},
		"charts below a name":  {[]transform.Image{foreign, source("HelmRepository", "quay.io/a/b", "m.test/a/b")}, ""},
	} {
		var collisions transform.Collisions
		var got []string
		for _, image := range c.images {
			for _, d := range collisions.Check([]transform.Image{image}) {
				got = append(got, string(d.Severity))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}
