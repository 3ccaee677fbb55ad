package report_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

func TestTheTableCountsAChartsReferenceOnceForEachRelease(t *testing.T) {
	var images []transform.Image
	for _, release := range []string{"a", "b", "a"} {
		images = append(images, transform.Image{Place: transform.Place{File: release}, Reference: "nginx:1", Mirror: "m.test/nginx:1", Release: release})
	}
	if table := report.ImageTable(images); table != "REFERENCE  PLACES  FIRST  MIRROR\nnginx:1    2       a      m.test/nginx:1\n" {
		t.Errorf("got:\n%s", table)
	}
}

func TestTheTableKeepsItsWidthAndTheEndsOfItsCells(t *testing.T) {
	for _, length := range []int{1, 30, 70, 1000} {
		name := strings.Repeat("ü", length) + "/app:1@sha256:" + strings.Repeat("0", 64)
		table := report.ImageTable([]transform.Image{{Place: transform.Place{File: name + "/pod.yaml"}, Reference: "o.test/" + name, Mirror: "m.test/" + name}})
		row := strings.Split(table, "\n")[1]
		if utf8.RuneCountInString(row) > 200 || !regexp.MustCompile(`^o.test/.*/app:1@.*/pod.yaml +m.test/.*/app:1@`).MatchString(row) {
			t.Errorf("got:\n%s", table)
		}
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
