package report_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

func TestTheTableShowsAChartsReferenceOnceForEachRelease(t *testing.T) {
	var images []transform.Image
	for _, release := range []string{"a", "b", "a"} {
		images = append(images, transform.Image{Reference: "nginx:1", Release: release})
	}
	if table := report.ImageTable(images); strings.Count(table, "nginx:1") != 2 {
		t.Errorf("got:\n%s", table)
	}
}

func TestPairsListOnlyWhatCanBeCopied(t *testing.T) {
	got := report.ImagePairs([]transform.Image{
		{Reference: "redis:7", Mirror: "m.test/redis:7"},
		{Reference: "nginx:1", Mirror: "m.test/nginx:1"},
		{Reference: "docker.io/library/nginx:1", Mirror: "m.test/nginx:1"},
		{Reference: "left:1"},
		{Reference: "docker.io/istio", Mirror: "m.test/istio", Partial: true},
		{Reference: "no reference", Mirror: "m.test/a"},
	})
	if want := "nginx:1 m.test/nginx:1\nredis:7 m.test/redis:7\n"; got != want {
		t.Errorf("got:\n%s", got)
	}
}
