package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/report"
)

func TestAnEmptyDiffShowsWhatWasNotSeen(t *testing.T) {
	base := side(with(kustomization(""), func(o *diff.Owner) { o.Unseen = "no source" }))
	head := base
	base.Notes, head.Coverage = []string{"the base has a fault"}, &report.Coverage{NotFollowed: 1}
	result := diff.Compare(base, head)
	check(t, result.Text(), `
Notes:
  the base has a fault

Not compared:
  Kustomization/a (both): no source

No object differs; some objects were not compared
0 Kustomizations built, 1 not followed, 0 failed`)
	check(t, strings.Join(strings.Fields(result.JSON()), " "), `{ "version": 1, "notes": [ "the base has a fault" ], "objects": [], `+
		`"notCompared": [ { "owner": "Kustomization/a", "side": "both", "reason": "no source" } ], "coverage": { "kustomizationsBuilt": 0, "notFollowed": 1, "failed": 0 } }`)
}

func TestMarkdownKeepsTheDangerousPartWithinItsLimit(t *testing.T) {
	var before, after strings.Builder
	for i := range 1000 {
		before.WriteString(manifest(fmt.Sprint("Pod/p", i), "", "a: 1") + objects(fmt.Sprint("Job/j", i)))
		after.WriteString(manifest(fmt.Sprint("Pod/p", i), "", "a: "+strings.Repeat("é", i)))
	}
	head := side(folder(after.String()), with(kustomization(""), func(o *diff.Owner) { o.Unseen = "no source" }))
	head.Coverage = &report.Coverage{NotFollowed: 1}
	result := diff.Compare(side(folder(before.String()+objects("Namespace/ns"))), head)
	for _, limit := range []int{1500, 1501, 5000, 30_000, diff.CommentLimit} {
		got := result.Markdown(limit)
		if len(got) > limit || len(got) < limit-1200 {
			t.Errorf("%d bytes for a limit of %d", len(got), limit)
		}
		for _, want := range []string{"#### Flux would prune (1001)\n\n```text\nNamespace/ns", "#### Changed (1000)", "Lines left out", "no source", "1 not followed"} {
			if !strings.Contains(got, want) {
				t.Errorf("limit %d: %q is missing", limit, want)
			}
		}
	}
	if strings.Contains(result.Markdown(1<<30), "Lines left out") {
		t.Error("cut although all fits")
	}
}

func TestTextCannotLeaveACodeBlock(t *testing.T) {
	check(t, diff.CodeBlock("text", "````\n@team <img>\x1b\r```", 1000), "`````text\n````\n@team <img>\ufffd\ufffd```\n`````")
	check(t, diff.CodeBlock("text", "a\n"+strings.Repeat("`", 300), 10_000), "```text\na\n```\n\nTruncated to fit GitHub's limit. Lines left out: 1.")
}
