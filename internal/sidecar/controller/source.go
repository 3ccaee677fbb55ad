package controller

import (
	"cmp"
	"context"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/acl"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	fluxsource "github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
)

// originKey is where Flux looks for the commit that an artifact comes from.
const originKey = "org.opencontainers.image.revision"

type source interface {
	conditions.Getter
	GetArtifact() *meta.Artifact
}

var sourceKinds = map[string]func() source{
	sourcev1.GitRepositoryKind:    func() source { return &sourcev1.GitRepository{} },
	sourcev1.OCIRepositoryKind:    func() source { return &sourcev1.OCIRepository{} },
	sourcev1.BucketKind:           func() source { return &sourcev1.Bucket{} },
	sourcev1.ExternalArtifactKind: func() source { return &sourcev1.ExternalArtifact{} },
	sourcev1.HelmRepositoryKind:   func() source { return &sourcev1.HelmRepository{} },
	sourcev1.HelmChartKind:        func() source { return &sourcev1.HelmChart{} },
}

// holdsFiles reports whether a kind is that of a source which a SourceTransform or a Kustomization can read.
func holdsFiles(kind string) bool {
	return sourceKinds[kind] != nil && !strings.HasPrefix(kind, "Helm")
}

// getSource returns nil for a source that does not exist.
func (a *attempt) getSource(ctx context.Context, ref kube.Ref) (source, error) {
	object := sourceKinds[ref.Kind]()
	if err := a.client.Get(ctx, keyOf(ref), object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// refer returns a reference that an object makes, whose namespace defaults to that object's.
// The kinds that the controller refers to are few, so it needs no group.
func refer(from client.Object, kind, namespace, name string) kube.Ref {
	return kube.Ref{Kind: kind, Namespace: namespace, Name: name}.In(from.GetNamespace())
}

func keyOf(ref kube.Ref) client.ObjectKey {
	return client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
}

func sourceOf(object *v1alpha1.SourceTransform) kube.Ref {
	ref := object.Spec.SourceRef
	return refer(object, ref.Kind, ref.Namespace, ref.Name)
}

func outputOf(object *v1alpha1.SourceTransform) kube.Ref {
	return refer(object, sourcev1.ExternalArtifactKind, "", object.Name)
}

func originOf(artifact *meta.Artifact) string {
	return cmp.Or(artifact.Metadata[originKey], artifact.Revision)
}

func (a *attempt) access() kube.Access {
	return kube.Access{
		Namespace: a.object.Namespace, ServiceAccount: cmp.Or(a.object.Spec.ServiceAccountName, a.DefaultServiceAccount),
		RuntimeNamespace: a.RuntimeNamespace, OtherNamespaces: !a.NoCrossNamespaceRefs, Secrets: a.AllowSecrets,
	}
}

func (a *attempt) checkNamespace(ref kube.Ref) error {
	if a.access().Source(ref) == kube.Denied {
		return stalled.fail(acl.AccessDeniedReason, "%s is in another namespace; the controller allows that only with --no-cross-namespace-refs=false", ref)
	}
	return nil
}

// sourceArtifact returns the source's last artifact, whatever its conditions say.
func (a *attempt) sourceArtifact(ctx context.Context) (*meta.Artifact, error) {
	ref := sourceOf(a.object)
	if err := a.checkNamespace(ref); err != nil {
		return nil, err
	}
	chain, err := a.chainFrom(ctx, ref)
	if err != nil {
		return nil, err
	}
	if slices.Contains(chain, outputOf(a.object)) {
		var names []string
		for _, link := range chain {
			names = append(names, keyOf(link).String())
		}
		return nil, stalled.fail(v1alpha1.InvalidSpecReason, "the sources form a cycle: %s reads %s", a.key(), strings.Join(names, ", which reads "))
	}

	object, err := a.getSource(ctx, ref)
	switch {
	case err != nil:
		return nil, retried.fail(v1alpha1.SourceUnavailableReason, "cannot read %s: %v", ref, err)
	case object == nil:
		return nil, awaited.fail(v1alpha1.SourceUnavailableReason, "%s does not exist", ref)
	case object.GetArtifact() == nil:
		return nil, awaited.fail(v1alpha1.SourceUnavailableReason, "%s has no artifact yet", ref)
	}
	return object.GetArtifact(), nil
}

// useSource calls read with the files of the source's artifact.
func (a *attempt) useSource(ctx context.Context, from *meta.Artifact, read func(*fluxsource.Source)) error {
	if err := a.Sources.Use(ctx, sourceOf(a.object).String(), from, read); err != nil {
		return retried.fail(v1alpha1.SourceUnavailableReason, "cannot get the artifact of %s: %s", sourceOf(a.object), bounded(err.Error()))
	}
	return nil
}

// chainFrom follows a source through the SourceTransforms that publish it. The last link is the upstream.
func (a *attempt) chainFrom(ctx context.Context, ref kube.Ref) ([]kube.Ref, error) {
	var chain []kube.Ref
	for !slices.Contains(chain, ref) {
		chain = append(chain, ref)
		if ref.Kind != sourcev1.ExternalArtifactKind {
			break
		}
		var publisher v1alpha1.SourceTransform
		if err := a.server.Get(ctx, keyOf(ref), &publisher); err != nil { // It may be in another shard.
			return chain, client.IgnoreNotFound(err)
		}
		ref = sourceOf(&publisher)
	}
	return chain, nil
}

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
