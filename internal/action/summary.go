package action

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/report"
)

// GitHub drops a summary of more than 1 MiB. These are the shares of its parts.
const (
	maxDiagnostics = 100 << 10
	maxObjects     = 400 << 10
	maxLines       = 450 << 10
)

// summary returns the step's summary in Markdown. All text from the input is in code blocks, where it means nothing.
func (r *run) summary(ctx context.Context, found report.Report) string {
	text := "### flux-transform\n\n"
	if found.Coverage != nil { // It stands apart, so that it is never cut off.
		text += found.Coverage.String() + "\n\n"
	}
	var messages strings.Builder
	_ = report.WriteText(report.Report{Diagnostics: found.Diagnostics}, report.Streams{Data: io.Discard, Messages: &messages}) // A builder takes all.
	text += diff.CodeBlock("text", report.Printable(r.verdict)+"\n"+messages.String(), maxDiagnostics)
	if r.compared != nil {
		return text + r.compared.Markdown(maxObjects+maxLines)
	}

	var lines strings.Builder
	diffOf := r.differing.StepDiffs()
	for _, step := range r.differing.Steps() {
		if step.Action == outdir.Remove {
			step.Action = outdir.Update // Its lines are what Flux will prune, so they are shown.
		}
		if !outdir.IsOwnName(path.Base(step.Name)) {
			lines.WriteString(diffOf(step))
		}
	}
	if lines.Len() == 0 {
		return text
	}
	return text + r.differing.Differences(ctx).Markdown(maxObjects) + "#### Files\n\n" + diff.CodeBlock("diff", lines.String(), maxLines)
}
