package controller

import (
	"context"
	"maps"
	"strconv"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/kube"
)

// subject is what a recursive render asks about: a source's artifact or, with a
// Kustomization, whether the name of an ExternalArtifact is free for that.
type subject struct {
	ref           kube.Ref
	kustomization string
}

// surroundings answers a recursive render's questions about the cluster, and notes the answers.
type surroundings struct {
	*attempt
	ctx      context.Context
	observed map[subject]string
	// err is the first failure to answer. A render that met one is void.
	err error
}

func (a *attempt) newSurroundings(ctx context.Context) *surroundings {
	return &surroundings{attempt: a, ctx: ctx, observed: map[subject]string{}}
}

func (s *surroundings) installation() job.Installation {
	i := job.Installation{RefusesOtherNamespaces: s.NoCrossNamespaceRefs, RefusesSecrets: !s.AllowSecrets, Namespace: s.Namespace}
	i.IsTaken = func(namespace, name, kustomization string) bool {
		return s.isTaken(subject{kube.Ref{Kind: sourcev1.ExternalArtifactKind, Namespace: namespace, Name: name}, kustomization})
	}
	i.Read = func(ref kube.Ref, use func(*job.Files)) {
		// An object learns nothing of the files of a source that it could not name itself.
		if sourceKinds[ref.Kind] != nil && s.access().Source(ref) == kube.Allowed {
			s.read(ref, use)
		}
	}
	return i
}

func (s *surroundings) read(ref kube.Ref, use func(*job.Files)) {
	from := s.artifactOf(ref)
	if from == nil {
		return
	}
	s.note(ref, s.Sources.Use(s.ctx, ref.String(), from, use))
}

// artifactOf returns nil if a source has none.
func (s *surroundings) artifactOf(ref kube.Ref) *meta.Artifact {
	object := sourceKinds[ref.Kind]()
	s.note(ref, client.IgnoreNotFound(s.client.Get(s.ctx, keyOf(ref), object)))
	s.observed[subject{ref: ref}] = ""
	if from := object.GetArtifact(); from != nil {
		s.observed[subject{ref: ref}] = from.Digest
	}
	return object.GetArtifact()
}

func (s *surroundings) isTaken(about subject) bool {
	var external sourcev1.ExternalArtifact
	var publisher v1alpha1.SourceTransform
	s.note(about.ref, client.IgnoreNotFound(s.client.Get(s.ctx, keyOf(about.ref), &external)))
	s.note(about.ref, client.IgnoreNotFound(s.client.Get(s.ctx, keyOf(about.ref), &publisher)))
	owner := metav1.GetControllerOf(&external)
	if external.UID != "" && publisher.UID == "" { // It may be in another shard.
		s.note(about.ref, client.IgnoreNotFound(s.server.Get(s.ctx, keyOf(about.ref), &publisher)))
	}
	isTaken := external.UID != "" && (owner == nil || owner.Kind != v1alpha1.SourceTransformKind) ||
		publisher.UID != "" && publisher.Annotations[job.MadeForKey] != about.kustomization
	s.observed[about] = strconv.FormatBool(isTaken)
	return isTaken
}

func (s *surroundings) note(ref kube.Ref, err error) {
	if err != nil && s.err == nil {
		s.err = retried.fail(v1alpha1.SourceUnavailableReason, "cannot read %s, for a Kustomization in the output: %s", ref, bounded(err.Error()))
	}
}

// hasChanged reports whether an earlier render would now get other answers.
func (a *attempt) hasChanged(ctx context.Context, earlier map[subject]string) bool {
	s := a.newSurroundings(ctx)
	for about := range earlier {
		if about.kustomization == "" {
			s.artifactOf(about.ref)
		} else {
			s.isTaken(about)
		}
	}
	return s.err != nil || !maps.Equal(s.observed, earlier)
}

// observers returns the objects whose last render asked for the artifact of a source, or for what a release needs.
func (r *Reconciler) observers(ref kube.Ref) (requests []reconcile.Request) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for key, last := range r.renderings {
		if _, ok := last.observed[subject{ref: ref}]; ok || last.supplies.refs[ref] {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	return requests
}
