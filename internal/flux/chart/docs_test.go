package chart_test

import (
	"os"
	"regexp"
	"testing"
)

// The page starts with a chart's values and template, and what its release gains.
func TestExampleOfTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../../docs/charts.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), 2)
	files, gained := regexp.MustCompile(`(?m)^# (\S+)$`).ReplaceAllString(blocks[0][1], "-- $1 --"), blocks[1][1]
	result, faults := mustRender(t, request(t, load(t, metadata+files), header))
	rewritten, err := rewrite(result.Change, header)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the release", rewritten+messages(faults), header+gained)
}
