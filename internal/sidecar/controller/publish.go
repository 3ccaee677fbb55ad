package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/object"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/kube"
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

// An inventory is a stored format: its version, then in base64 a short hash of
// each object. Two objects with one hash can only keep an artifact back.
const (
	inventoryVersion = "v1:"
	hashSize         = 4
)

// withoutHash keeps a generated object one object as its content changes.
func withoutHash(ref kube.Ref) kube.Ref {
	if ref.Kind == kindConfigMap || ref.Kind == kindSecret {
		ref.Name = kube.WithoutHash(ref.Name)
	}
	return ref
}

func hashOf(ref kube.Ref) string {
	sum := sha256.Sum256([]byte(ref.APIGroup() + "/" + withoutHash(ref).String()))
	return string(sum[:hashSize])
}

func inventoryOf(objects []kube.Ref) string {
	hashes := make([]string, len(objects))
	for i, ref := range objects {
		hashes[i] = hashOf(ref)
	}
	slices.Sort(hashes)
	return inventoryVersion + base64.RawStdEncoding.EncodeToString([]byte(strings.Join(slices.Compact(hashes), "")))
}

// mayHold is also true if the inventory or the object's name cannot be read.
func mayHold(inventory string, ref kube.Ref) bool {
	encoded, ok := strings.CutPrefix(inventory, inventoryVersion)
	hashes, err := base64.RawStdEncoding.DecodeString(encoded)
	if !ok || err != nil || strings.Contains(ref.String(), "${") {
		return true
	}
	wanted := hashOf(ref)
	for hash := range slices.Chunk(hashes, hashSize) {
		if string(hash) == wanted {
			return true
		}
	}
	return false
}

// checkNothingIsDropped refuses a render that holds back an object which Flux would then prune.
func (a *attempt) checkNothingIsDropped(ctx context.Context, r *rendering) error {
	held := r.session.Held()
	if len(held) == 0 {
		return nil
	}
	applied, err := a.appliedObjects(ctx)
	if err != nil {
		return err
	}
	status := a.object.Status
	for _, h := range held {
		if status.Artifact != nil && mayHold(status.Inventory, h.Object) || slices.ContainsFunc(applied, withoutHash(h.Object).MayBe) {
			return awaited.fail(v1alpha1.WaitingForValueReason,
				"nothing new is published, since Flux would prune an object that has lost its value: %s", r.findings.waits)
		}
	}
	return nil
}

// appliedObjects lists what the Kustomizations that use this SourceTransform, or may be about to, have applied.
func (a *attempt) appliedObjects(ctx context.Context) ([]kube.Ref, error) {
	var list kustomizev1.KustomizationList
	if err := a.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var applied []kube.Ref
	for i := range list.Items {
		k := &list.Items[i]
		if k.Status.Inventory == nil || k.Namespace != a.object.Namespace && sourceOfKustomization(k) != outputOf(a.object) {
			continue
		}
		for _, entry := range k.Status.Inventory.Entries {
			if id, err := object.ParseObjMetadata(entry.ID); err == nil {
				applied = append(applied, withoutHash(kube.Ref{Namespace: id.Namespace, Name: id.Name, Group: id.GroupKind.Group, Kind: id.GroupKind.Kind}))
			}
		}
	}
	return applied, nil
}
