package images_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/transform/images"
)

func TestRewriteChart(t *testing.T) {
	mirror, err := images.New(images.Options{
		Registry: "m.test", Library: true, Mirror: map[string]string{"b.test/team": "n.test/charts"}, SkipImage: []string{"c.test", "https://d.test/*"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for chart, want := range map[string]string{
		"https://a.test/web:1.0.0_B":              "m.test/a.test/web:1.0.0_B",
		"HTTP://A.test:8080/My-Charts/web:v1.0.0": "m.test/a.test-8080/my-charts/web:v1.0.0",
		"http://museum/web:1":                     "m.test/museum/web:1",
		"http://[::1]:80/web:1":                   "m.test/1-80/web:1",
		"https://a.test/~me//_x/a%20b/../v1.2/c":  "m.test/a.test/me/x/a-20b/v1.2/c",
		"https://b.test/team/web:1":               "n.test/charts/b.test/team/web:1",
		"https://b.test/teams/web:1":              "m.test/b.test/teams/web:1",
		"https://c.test/web:1":                    images.ErrSkipped.Error(),
		"https://d.test/x/web:1":                  images.ErrSkipped.Error(),
		"https://m.test/x/web:1":                  images.ErrMirrored.Error(),
		"https://a b/web:1":                       "it is not a valid image reference",
		"a.test/web:1":                            "it is not a valid image reference",
		"web":                                     "it is not a valid image reference",
	} {
		destination, err := mirror.RewriteChart(chart)
		got := destination.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", chart, got, want)
		}
	}
}
