package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
)

func (a *attempt) addFinalizer(ctx context.Context) error {
	if !controllerutil.AddFinalizer(a.object, v1alpha1.Finalizer) {
		return nil
	}
	return a.saveFinalizers(ctx)
}

func (a *attempt) saveFinalizers(ctx context.Context) error {
	err := a.client.Patch(ctx, a.object, client.MergeFromWithOptions(a.saved, client.MergeFromWithOptimisticLock{}))
	a.saved = a.object.DeepCopy()
	return err
}

// finalize removes the files and the ExternalArtifact. That prunes nothing: a Kustomization without its source keeps its objects.
func (a *attempt) finalize(ctx context.Context) error {
	err := a.forget(ctx, a.key())
	if err != nil || !a.isLeader || !controllerutil.ContainsFinalizer(a.object, v1alpha1.Finalizer) {
		return err
	}
	if err := a.dropCharts(ctx, nil); err != nil {
		return err
	}
	external := &sourcev1.ExternalArtifact{}
	err = a.server.Get(ctx, a.key(), external)
	if err == nil && metav1.IsControlledBy(external, a.object) {
		err = a.client.Delete(ctx, external, client.Preconditions{UID: &external.UID})
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	controllerutil.RemoveFinalizer(a.object, v1alpha1.Finalizer)
	return client.IgnoreNotFound(a.saveFinalizers(ctx))
}

// forget drops all that this replica has of an object.
func (r *Reconciler) forget(ctx context.Context, key types.NamespacedName) error {
	r.mutex.Lock()
	delete(r.renderings, key)
	r.mutex.Unlock()
	r.cluster.Forget(key)

	// Flux's recorder drops the metrics of an object that is deleted and has no finalizer, which only the leader would see.
	gone := &v1alpha1.SourceTransform{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, DeletionTimestamp: new(metav1.Now())}}
	(&attempt{Reconciler: r, object: gone}).record(ctx, time.Now())
	return r.Store.Remove(artifact.Owner{Namespace: key.Namespace, Name: key.Name})
}

// sweep removes the files of objects that went away unseen, and of sources that nobody uses.
func (r *Reconciler) sweep(ctx context.Context) error {
	owners := r.Store.Owners() // Before the list, so that an object that is new in between keeps its files.
	objects, err := r.list(ctx)
	if err != nil {
		return err
	}
	sources := map[string]bool{}
	for i := range objects {
		sources[sourceOf(&objects[i]).String()] = true
		owners = slices.DeleteFunc(owners, func(owner artifact.Owner) bool { return owner == ownerOf(&objects[i]) })
	}
	r.Sources.Keep(func(source string) bool { return sources[source] })
	for _, owner := range owners {
		err = errors.Join(err, r.Store.Remove(owner))
	}
	return err
}
