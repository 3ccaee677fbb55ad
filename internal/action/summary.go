package action

import (
	"fmt"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/output/outdir"
	"github.com/flux-transform/flux-transform/internal/output/report"
)

// GitHub drops a summary of more than 1 MiB, and refuses a pull request's body of more than 65,536 characters.
const (
	maxDiagnostics      = 100 << 10
	maxTable            = 250 << 10
	maxDiff             = 600 << 10
	maxPullRequestTable = 50 << 10
)

// summary returns the step's summary in Markdown. All foreign text is in code blocks, where it means nothing.
func summary(verdict, diagnostics string, differing job.Results) string {
	text := "### flux-transform\n\n" + codeBlock("text", report.Printable(verdict)+"\n"+diagnostics, maxDiagnostics)
	var diff strings.Builder
	for _, step := range differing.Steps() {
		if step.Action == outdir.Remove {
			step.Action = outdir.Update // Its lines are what Flux will prune, so they are shown.
		}
		if !outdir.IsOwnName(path.Base(step.Name)) {
			diff.WriteString(step.Diff())
		}
	}
	if diff.Len() > 0 {
		text += objectTable(objectChanges(differing), maxTable) + "#### Diff\n\n" + codeBlock("diff", diff.String(), maxDiff)
	}
	return text
}

func objectTable(changes []objectChange, limit int) string {
	counts := map[string]int{}
	var rows strings.Builder
	for _, change := range changes {
		counts[change.verb]++
		rows.WriteString(report.Printable(fmt.Sprintf("%-7s  %s  in %s", change.verb, change.name, change.folder)) + "\n")
	}
	return fmt.Sprintf("#### Objects: %d added, %d changed, %d removed\n\n", counts["added"], counts["changed"], counts["removed"]) +
		codeBlock("text", rows.String(), limit)
}

// maxBackticks bounds the length of a fence, which must be longer than any run in its block.
const maxBackticks = 200

// codeBlock returns as many whole lines as fit in about limit bytes.
func codeBlock(language, lines string, limit int) string {
	if lines == "" {
		return ""
	}
	var kept strings.Builder
	omitted := 0
	for line := range strings.Lines(lines) {
		if omitted > 0 || kept.Len()+len(line) > limit || strings.Contains(line, strings.Repeat("`", maxBackticks)) {
			omitted++
		} else {
			kept.WriteString(line)
		}
	}
	fence := "```"
	for strings.Contains(kept.String(), fence) {
		fence += "`"
	}
	block := fence + language + "\n" + kept.String() + fence + "\n\n"
	if omitted > 0 {
		block += fmt.Sprintf("Truncated to fit GitHub's limit. Lines left out: %d.\n\n", omitted)
	}
	return block
}
