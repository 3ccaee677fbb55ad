package controller

import (
	"context"
	"errors"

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
