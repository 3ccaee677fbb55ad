package controller

import (
	"cmp"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	fluxsource "github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/migrate"
)

// installation answers the questions of a recursive render about the cluster.
func (s *supplier) installation() migrate.Installation {
	i := migrate.Installation{RefusesOtherNamespaces: s.NoCrossNamespaceRefs, RefusesSecrets: !s.AllowSecrets, Namespace: s.Namespace}
	i.IsTaken = func(ref kube.Ref, kustomization string) bool {
		isTaken, _ := observe(s, func(s *supplier) (bool, error) { // An error fails the render.
			return s.isTaken(ref, kustomization)
		})
		return isTaken
	}
	i.Read = func(ref kube.Ref, use func(*fluxsource.Source)) {
		// An object learns nothing of the files of a source that it could not name itself.
		if !holdsFiles(ref.Kind) || s.access().Source(ref) != kube.Allowed {
			return
		}
		if found, _ := observe(s, func(s *supplier) (foundArtifact, error) { return s.artifactOf(ref) }); found.artifact != nil {
			s.err = cmp.Or(s.err, cannotRead(ref, s.Sources.Use(s.ctx, ref.String(), found.artifact, use)))
		}
	}
	return i
}

// foundArtifact is the artifact of a source. Only its digest counts as a change.
type foundArtifact struct {
	Digest   string
	artifact *meta.Artifact
}

func (s *supplier) artifactOf(ref kube.Ref) (foundArtifact, error) {
	object, err := s.readSource(ref)
	if object == nil || object.GetArtifact() == nil {
		return foundArtifact{}, cannotRead(ref, err)
	}
	return foundArtifact{object.GetArtifact().Digest, object.GetArtifact()}, nil
}

// isTaken reports whether an artifact of a name exists, or is about to, and was not made for a Kustomization.
func (s *supplier) isTaken(ref kube.Ref, kustomization string) (bool, error) {
	var external sourcev1.ExternalArtifact
	var publisher v1alpha1.SourceTransform
	err := cmp.Or(client.IgnoreNotFound(s.client.Get(s.ctx, keyOf(ref), &external)), client.IgnoreNotFound(s.client.Get(s.ctx, keyOf(ref), &publisher)))
	if external.UID != "" && publisher.UID == "" { // It may be in another shard.
		err = cmp.Or(err, client.IgnoreNotFound(s.server.Get(s.ctx, keyOf(ref), &publisher)))
	}
	owner := metav1.GetControllerOf(&external)
	return external.UID != "" && (owner == nil || owner.Kind != v1alpha1.SourceTransformKind) ||
		publisher.UID != "" && publisher.Annotations[migrate.MadeForKey] != kustomization, cannotRead(ref, err)
}

// cannotRead returns nil if err is nil.
func cannotRead(ref kube.Ref, err error) error {
	if err == nil {
		return nil
	}
	return retried.fail(v1alpha1.SourceUnavailableReason, "cannot read %s, for a Kustomization in the output: %s", ref, bounded(err.Error()))
}
