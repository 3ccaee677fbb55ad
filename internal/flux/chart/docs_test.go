package chart_test

import (
	"os"
	"regexp"
	"testing"
)

// The page starts with a chart's values and template, and a release before and after.
func TestExampleOfTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../../docs/charts.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), 3)
	before, after, files := blocks[0][1], blocks[1][1], regexp.MustCompile(`(?m)^# (\S+)$`).ReplaceAllString(blocks[2][1], "-- $1 --")
	result, faults := mustRender(t, request(t, load(t, metadata+files), before))
	rewritten, err := rewrite(result.Change, before)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the release", rewritten+messages(faults), after)
}
