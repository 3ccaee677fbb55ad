package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	eventv1 "github.com/fluxcd/pkg/apis/event/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

// conclude saves the result in the conditions, and emits an event if the message has changed. external may be nil.
func (a *attempt) conclude(ctx context.Context, external *sourcev1.ExternalArtifact, result error) error {
	object, eventType := a.object, corev1.EventTypeWarning
	f, ok := errors.AsType[*failure](result)
	if !ok && result != nil {
		f = &failure{outlook: retried, reason: meta.FailedReason, message: result.Error()}
	}
	switch {
	case f == nil:
		conditions.Delete(object, meta.StalledCondition)
		conditions.Delete(object, meta.ReconcilingCondition)
		conditions.MarkTrue(object, meta.ReadyCondition, meta.SucceededReason, "published revision %s%s", object.Status.Artifact.Revision, a.remark)
		eventType = corev1.EventTypeNormal
	case f.outlook == stalled:
		conditions.MarkStalled(object, f.reason, "%s", f.message)
	case f.outlook == awaited:
		conditions.MarkReconciling(object, meta.ProgressingReason, "%s", f.message)
		eventType = corev1.EventTypeNormal
	default:
		conditions.MarkReconciling(object, meta.ProgressingWithRetryReason, "%s", f.message)
	}
	if f != nil {
		conditions.MarkFalse(object, meta.ReadyCondition, f.reason, "%s", f.message)
	}
	object.Status.ObservedGeneration = object.Generation
	if request, ok := meta.ReconcileAnnotationValue(object.Annotations); ok {
		object.Status.SetLastHandledReconcileRequest(request)
	}

	before := a.saved
	if err := a.saveStatus(ctx); err != nil {
		return client.IgnoreNotFound(err)
	}
	if ready := conditions.Get(object, meta.ReadyCondition); ready.Message != conditions.GetMessage(before, meta.ReadyCondition) {
		a.emit(ctx, external, eventType, ready)
	}
	if waiting := conditions.Get(object, v1alpha1.ReleasesWaitingCondition); a.hasNewFault && waiting != nil {
		a.emit(ctx, external, corev1.EventTypeWarning, waiting)
	}
	return nil
}

// markWaitingReleases says in a condition which releases of the published artifact lack their chart.
// Ready stays true, since whatever depends on the SourceTransform would not wait for them on stock Flux.
func (a *attempt) markWaitingReleases(f findings) {
	switch {
	case f.releases == "":
		conditions.Delete(a.object, v1alpha1.ReleasesWaitingCondition)
	case f.hasUnusableChart:
		a.hasNewFault = f.releases != conditions.GetMessage(a.object, v1alpha1.ReleasesWaitingCondition)
		conditions.MarkTrue(a.object, v1alpha1.ReleasesWaitingCondition, v1alpha1.UnusableChartReason, "%s", f.releases)
	default:
		conditions.MarkTrue(a.object, v1alpha1.ReleasesWaitingCondition, v1alpha1.WaitingForChartReason, "%s", f.releases)
	}
}

// saveStatus writes nothing if nothing has changed. It leaves a.object at the generation that was rendered.
func (a *attempt) saveStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(a.object.Status, a.saved.Status) {
		return nil
	}
	wanted := a.saved.DeepCopy()
	wanted.Status = *a.object.Status.DeepCopy()
	// With the lock, a former leader cannot write over its successor.
	if err := a.client.Status().Patch(ctx, wanted, client.MergeFromWithOptions(a.saved, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	a.saved = wanted
	return nil
}

// emit logs a condition, and sends it as an event. external, which may be nil, gets one too, since an Alert can name only Flux's own kinds.
func (a *attempt) emit(ctx context.Context, external *sourcev1.ExternalArtifact, eventType string, condition *metav1.Condition) {
	log.FromContext(ctx).Info(condition.Message, "reason", condition.Reason)
	send := func(object client.Object, group string) {
		annotations := map[string]string{}
		if revision := a.object.Status.LastAttemptedRevision; revision != "" {
			annotations[group+"/"+eventv1.MetaRevisionKey] = revision
		}
		a.Events.AnnotatedEventf(object, nil, annotations, eventType, condition.Reason, "Render", "%s", condition.Message)
	}
	send(a.object, v1alpha1.GroupVersion.Group)
	if external != nil {
		send(external, sourcev1.GroupVersion.Group)
	}
}

// outlook says how a failure can end, and so when to try again and which condition to set.
type outlook uint8

const (
	// retried may pass by itself, and is tried again with a growing delay.
	retried outlook = iota
	// stalled lasts until someone changes an input.
	stalled
	// awaited is no fault: a watch will tell when it is over.
	awaited
)

// failure is why a SourceTransform is not ready. Its message never holds a secret value.
type failure struct {
	outlook outlook
	reason  string
	message string
}

func (f *failure) Error() string { return f.message }

func (o outlook) fail(reason, format string, arguments ...any) error {
	return &failure{outlook: o, reason: reason, message: fmt.Sprintf(format, arguments...)}
}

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
