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
