package controller

import (
	"cmp"
	"context"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
)

// advance renders, asks source-controller for the charts, and publishes.
func (a *attempt) advance(ctx context.Context) error {
	r, err := a.render(ctx)
	if r == nil {
		return err
	}
	// A HelmChart that cannot be written holds up only its release.
	orderErr := a.orderCharts(ctx, r)
	if err == nil {
		err = a.publish(ctx, r)
	}
	return cmp.Or(err, orderErr)
}

// publish records the artifact of a good render in the status, unless it must wait.
func (a *attempt) publish(ctx context.Context, r *rendering) error {
	next := &meta.Artifact{
		Path: r.stored.Path, URL: "http://" + a.Address + "/" + r.stored.Path, Digest: r.stored.Digest, Size: &r.stored.Size,
		// kustomize-controller wakes only when this string changes.
		Revision: r.source.Revision + "@" + r.stored.Digest,
		Metadata: map[string]string{originKey: originOf(r.source)}, LastUpdateTime: metav1.Now().Rfc3339Copy(),
	}
	status := &a.object.Status
	if last := status.Artifact; last != nil && last.Revision == next.Revision {
		next.LastUpdateTime = last.LastUpdateTime
	} else {
		if err := a.checkNothingIsDropped(ctx, r); err != nil {
			return err
		}
		if err := a.checkDependencies(ctx, originOf(r.source)); err != nil {
			return err
		}
	}
	if r.left != nil {
		a.remark = bounded("; on stock Flux: " + strings.Join(r.left, ", "))
	}
	status.Artifact, status.SourceRevision, status.Inventory, status.Counts = next, r.source.Revision, r.inventory, &r.counts
	a.markWaitingReleases(r.findings)
	if !equality.Semantic.DeepEqual(status.Artifact, a.saved.Status.Artifact) {
		// Until the ExternalArtifact has it too, an earlier Ready must not speak for this artifact.
		conditions.MarkUnknown(a.object, meta.ReadyCondition, meta.ProgressingReason, "publishing revision %s", next.Revision)
		if err := a.saveStatus(ctx); err != nil {
			a.object.Status = *a.saved.Status.DeepCopy()
			return retried.fail(v1alpha1.PublishFailedReason, "cannot record the artifact: %v", err)
		}
	}
	if len(r.session.Held()) > 0 {
		return awaited.fail(v1alpha1.WaitingForValueReason, "the rest is published, and some objects are held back: %s", r.findings.waits)
	}
	return nil
}

// ownExternalArtifact returns the object's ExternalArtifact. If there is none, it returns a new one without a UID.
func (a *attempt) ownExternalArtifact(ctx context.Context) (*sourcev1.ExternalArtifact, error) {
	external := &sourcev1.ExternalArtifact{}
	switch err := a.server.Get(ctx, a.key(), external); {
	case apierrors.IsNotFound(err):
		external.Namespace, external.Name = a.object.Namespace, a.object.Name
	case err != nil:
		return nil, retried.fail(v1alpha1.PublishFailedReason, "cannot read %s: %v", outputOf(a.object), err)
	case !metav1.IsControlledBy(external, a.object):
		return nil, stalled.fail(v1alpha1.PublishFailedReason,
			"%s exists and is not this object's; delete it, or give the SourceTransform another name", outputOf(a.object))
	}
	return external, nil
}

// announce makes the ExternalArtifact say what the status says. It writes only what differs.
func (a *attempt) announce(ctx context.Context, external *sourcev1.ExternalArtifact) error {
	published := a.object.Status.Artifact
	if published == nil {
		return nil
	}
	err := a.saveSpec(ctx, external)
	if err == nil && setArtifact(external, published) {
		err = a.client.Status().Update(ctx, external)
	}
	if err != nil {
		return retried.fail(v1alpha1.PublishFailedReason, "cannot write %s: %v", outputOf(a.object), err)
	}
	return nil
}

// setArtifact reports whether it has changed the status.
func setArtifact(external *sourcev1.ExternalArtifact, published *meta.Artifact) bool {
	before := external.Status.DeepCopy()
	external.Status.Artifact = published.DeepCopy()
	conditions.MarkTrue(external, meta.ReadyCondition, meta.SucceededReason, "stored artifact for revision '%s'", published.Revision)
	return !equality.Semantic.DeepEqual(*before, external.Status)
}

func (a *attempt) saveSpec(ctx context.Context, external *sourcev1.ExternalArtifact) error {
	before := external.DeepCopy()
	external.Spec.SourceRef = &meta.NamespacedObjectKindReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.SourceTransformKind, Name: a.object.Name, Namespace: a.object.Namespace,
	}
	switch {
	case external.UID == "":
		if err := controllerutil.SetControllerReference(a.object, external, a.client.Scheme()); err != nil {
			return err
		}
		return a.client.Create(ctx, external)
	case !equality.Semantic.DeepEqual(before.Spec, external.Spec):
		return a.client.Patch(ctx, external, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	default:
		return nil
	}
}
