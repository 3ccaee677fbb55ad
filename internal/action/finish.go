package action

import (
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

// maxAnnotations is how many of each level GitHub shows for a step.
const maxAnnotations = 10

// finish writes the log, the annotations, the outputs and the summary.
func (r *run) finish(ctx context.Context) error {
	found := r.results.Report(r.explain)
	found.Diagnostics = slices.Concat(r.faults, found.Diagnostics).In(inInputTerms)
	found.Files = diff.Files(r.differing, r.check)
	if r.compared != nil { // It ends with the coverage itself.
		found.Coverage = nil
	}
	if r.failed() {
		r.verdict = "The run failed."
	}

	// GitHub's log shows an annotation without its file and line, so the log gets the whole text report too.
	text, annotations := found.Text(), r.annotated(found.Diagnostics).GitHub().Annotations
	if r.compared != nil {
		text.Data += r.compared.Text()
	}
	log := report.Inert(r.credentials.Redact(text.Data+text.Messages+report.Printable(r.verdict)+"\n")) + r.credentials.Redact(annotations)
	_, err := io.WriteString(os.Stdout, log)

	if r.runner.Getenv("GITHUB_OUTPUT") != "" {
		for name, value := range r.outputs(found.Files) {
			r.runner.SetOutput(name, value)
		}
	}
	if r.runner.Getenv("GITHUB_STEP_SUMMARY") != "" {
		r.runner.AddStepSummary(r.credentials.Redact(r.summary(ctx, found)))
	}
	return err
}

// annotated returns the diagnostics that GitHub will show, with their paths from the top of the repository.
func (r *run) annotated(diagnostics []transform.Diagnostic) report.Report {
	var shown report.Report
	counts := map[transform.Severity]int{}
	for _, d := range diagnostics {
		counts[d.Severity]++
		if counts[d.Severity] <= maxAnnotations {
			shown.Diagnostics = append(shown.Diagnostics, d)
		}
	}
	shown.Diagnostics = tree.FromRepository(r.root(), shown.Diagnostics)
	return shown
}

func (r *run) outputs(files []report.File) map[string]string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = report.Printable(file.Name) // A line break could end the output and start another.
	}
	return map[string]string{
		"changed": strconv.FormatBool(len(files) > 0 || r.compared != nil && r.compared.Differs()), "files": strings.Join(names, "\n"),
		"commit-sha": r.commit, "pull-request-url": r.pullRequestURL,
	}
}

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
	messages := report.Report{Diagnostics: found.Diagnostics}.Text().Messages
	text += diff.CodeBlock("text", report.Printable(r.verdict)+"\n"+messages, maxDiagnostics)
	if r.compared != nil {
		return text + r.compared.Markdown(maxObjects+maxLines)
	}

	var lines strings.Builder
	diffOf := diff.StepDiffs(r.differing)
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
	return text + diff.Differences(ctx, r.differing).Markdown(maxObjects) + "#### Files\n\n" + diff.CodeBlock("diff", lines.String(), maxLines)
}
