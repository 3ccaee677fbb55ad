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

func TestTheTableSaysWhyARowHasNoWholeName(t *testing.T) {
	for want, image := range map[string]transform.Image{
		"a.test 1 - m.test (a part of a name)": {Reference: "a.test", Mirror: "m.test", Partial: true},
		"a.test 1 - (left: why)":               {Reference: "a.test", Left: "why", Partial: true},
		"(secret) 1 - (secret)":                {Reference: "a.test/b", Mirror: "m.test/b", Secret: true},
		"- 1 a.yaml (left: it names no image)": {Place: transform.Place{File: "a.yaml"}, Left: "it names no image"},
	} {
		_, row, _ := strings.Cut(report.ImageTable([]transform.Image{image}), "\n")
		if got := strings.Join(strings.Fields(row), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheSummaryCountsEachThingOnceByItsHost(t *testing.T) {
	got := report.OutsideSummary(report.SortOutside([]report.Outside{
		{Host: "b.test", Kind: "image", Name: "b.test/a:1"},
		{Host: "a.test:8080", Kind: "chart repository", Name: "http://a.test:8080/a"},
		{Host: "b.test", Kind: "Git source", Name: "GitRepository/a"},
		{Kind: "Bucket", Name: "Bucket"},
		{Host: "a.test:8080", Kind: "chart repository", Name: "http://a.test:8080/b"},
		{Host: "b.test", Kind: "image", Name: "b.test/a:1"},
	}))
	want := "\nStill from outside:\n  (unknown)    1 Bucket\n  a.test:8080  2 chart repositories\n  b.test       1 Git source, 1 image\n"
	if got != want || report.OutsideSummary(nil) != "" {
		t.Errorf("got:\n%s", got)
	}
}
