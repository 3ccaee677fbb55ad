package controller

import (
	"cmp"
	"context"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/kube"
)

func sourceOfKustomization(k *kustomizev1.Kustomization) kube.Ref {
	return refer(k, k.Spec.SourceRef.Kind, k.Spec.SourceRef.Namespace, k.Spec.SourceRef.Name)
}

func dependenciesOf(object *v1alpha1.SourceTransform) (refs []kube.Ref) {
	for _, dependency := range object.Spec.DependsOn {
		refs = append(refs, refer(object, kustomizev1.KustomizationKind, dependency.Namespace, dependency.Name))
	}
	return refs
}

// checkDependencies waits for each dependency to be ready and, if it has the same
// upstream source, to have applied the origin revision. Flux checks the second only within one source.
func (a *attempt) checkDependencies(ctx context.Context, origin string) error {
	for _, ref := range dependenciesOf(a.object) {
		if err := cmp.Or(a.checkNamespace(ref), a.checkDependency(ctx, ref, origin)); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) checkDependency(ctx context.Context, ref kube.Ref, origin string) error {
	k := &kustomizev1.Kustomization{}
	err := a.client.Get(ctx, keyOf(ref), k)
	if apierrors.IsNotFound(err) {
		return awaited.fail(meta.DependencyNotReadyReason, "%s does not exist", ref)
	} else if err != nil {
		return err
	}
	theirs, theirErr := a.chainFrom(ctx, sourceOfKustomization(k))
	ours, ourErr := a.chainFrom(ctx, sourceOf(a.object))

	switch err := cmp.Or(theirErr, ourErr); {
	case err != nil:
		return err
	case slices.Contains(theirs, outputOf(a.object)):
		return stalled.fail(v1alpha1.InvalidSpecReason, "%s applies this object's artifact, so it cannot be a dependency of it", ref)
	case theirs[len(theirs)-1] == ours[len(ours)-1] && cmp.Or(k.Status.LastAppliedOriginRevision, k.Status.LastAppliedRevision) != origin:
		return awaited.fail(meta.DependencyNotReadyReason, "%s has not applied revision %s", ref, origin)
	case k.Generation != k.Status.ObservedGeneration || !conditions.IsReady(k):
		return awaited.fail(meta.DependencyNotReadyReason, "%s is not ready", ref)
	default:
		return nil
	}
}
