package controller

import (
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

// A status must stay small whatever the source holds.
const (
	maxDiagnostics = 10
	maxCharacters  = 1000
)

// findings are a render's diagnostics, as the status has them.
type findings struct {
	diagnostics, waiting []v1alpha1.Diagnostic
	// waits says in one message which objects lack a live value, and releases which releases lack their chart.
	waits, releases  string
	hasUnusableChart bool
}

func findingsOf(all []transform.Diagnostic) findings {
	var faults, waits, unusable, late []transform.Diagnostic
	for _, d := range all {
		switch d.Rule {
		case rules.Waiting:
			waits = append(waits, d)
		case rules.UnusableChart:
			unusable = append(unusable, d)
		case rules.WaitingForChart:
			late = append(late, d)
		default:
			faults = append(faults, d)
		}
	}
	// No other warning may crowd out that a Kustomization stays on stock Flux.
	rank := func(d transform.Diagnostic) int {
		return slices.Index([]bool{d.Severity == transform.SeverityError, d.Rule == rules.Migrate, true}, true)
	}
	slices.SortStableFunc(faults, func(a, b transform.Diagnostic) int { return rank(a) - rank(b) })
	return findings{
		diagnostics: forStatus(faults), waiting: forStatus(slices.Concat(unusable, waits, late)),
		waits: summary(waits), releases: summary(slices.Concat(unusable, late)), hasUnusableChart: len(unusable) > 0,
	}
}

func forStatus(diagnostics []transform.Diagnostic) (listed []v1alpha1.Diagnostic) {
	for _, d := range diagnostics[:min(len(diagnostics), maxDiagnostics)] {
		listed = append(listed, v1alpha1.Diagnostic{
			Severity: string(d.Severity), Rule: d.Rule, File: bounded(d.File), Line: d.Line, Column: d.Column,
			Object: bounded(d.Object), Field: bounded(d.Field), Message: bounded(d.Message), Fix: bounded(d.Fix),
		})
	}
	return listed
}

// summary gives the first diagnostic in full.
func summary(diagnostics []transform.Diagnostic) string {
	if len(diagnostics) == 0 {
		return ""
	}
	d := diagnostics[0]
	if d.Object != "" {
		d.Message = d.Object + ": " + d.Message
	}
	text := bounded(d.Error())
	if d.Fix != "" {
		text += "; fix: " + bounded(d.Fix)
	}
	if len(diagnostics) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(diagnostics)-1)
	}
	return text
}

func bounded(text string) string { return report.Printable(fmt.Sprintf("%.*s", maxCharacters, text)) }

func (a *attempt) report(from *meta.Artifact, f findings) {
	status := &a.object.Status
	status.LastAttemptedRevision, status.Diagnostics, status.Waiting = from.Revision, f.diagnostics, f.waiting
}

func countsOf(result *output) v1alpha1.Counts {
	counts := v1alpha1.Counts{Objects: result.ObjectCount(), Changes: len(result.Changes), Warnings: len(result.Diagnostics)}
	counts.Moved, counts.NotMoved = result.moves.Moved, len(result.moves.Left)
	for _, image := range result.Images {
		if image.Left == "" {
			counts.Images++
		}
	}
	return counts
}
