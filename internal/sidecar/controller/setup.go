package controller

import (
	"context"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/runtime/predicates"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	runtimesource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
	"github.com/flux-transform/flux-transform/internal/sidecar/cluster"
)

// referenceIndex finds the SourceTransforms that an object concerns.
const referenceIndex = "references"

func referencesOf(o client.Object) (keys []string) {
	object, ok := o.(*v1alpha1.SourceTransform)
	if !ok {
		return nil
	}
	refs := append(dependenciesOf(object), sourceOf(object))
	for _, from := range object.Spec.SubstituteFrom {
		refs = append(refs, refer(object, from.Kind, "", from.Name))
	}
	for _, ref := range refs {
		keys = append(keys, ref.String())
	}
	return keys
}

// connect readies the reconciler, without any watch of its own.
func (r *Reconciler) connect(ctx context.Context, mgr manager.Manager) (err error) {
	r.client, r.server, r.elected = mgr.GetClient(), mgr.GetAPIReader(), mgr.Elected()
	r.renderings = map[types.NamespacedName]*rendering{}
	r.slow = &slots{free: r.Concurrent / 2, wake: r.wake}
	r.cluster, err = cluster.New(ctx, mgr, r.wake)
	return err
}

// Setup adds the reconciler to a manager.
func (r *Reconciler) Setup(ctx context.Context, mgr manager.Manager) error {
	if err := r.connect(ctx, mgr); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SourceTransform{}, referenceIndex, referencesOf); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &sourcev1.HelmChart{}, ownerLabel, ownerOfChart); err != nil {
		return err
	}

	changed := builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})
	b := builder.ControllerManagedBy(mgr).
		For(&v1alpha1.SourceTransform{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicates.ReconcileRequestedPredicate{}))).
		// A change to the SourceTransform that publishes a source can close or open a cycle.
		Watches(&v1alpha1.SourceTransform{}, r.concerned(sourcev1.ExternalArtifactKind), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&sourcev1.ExternalArtifact{}, handler.EnqueueRequestsFromMapFunc(r.namesake), builder.WithPredicates(predicate.Funcs{
			UpdateFunc: func(e event.UpdateEvent) bool { return !r.isEcho(ctx, e) },
		})).
		Watches(&kustomizev1.Kustomization{}, r.concerned(kustomizev1.KustomizationKind), changed).
		WatchesMetadata(&corev1.ConfigMap{}, r.concerned(kindConfigMap), changed).
		WatchesRawSource(runtimesource.Func(r.start)).
		WithOptions(controller.Options{MaxConcurrentReconciles: r.Concurrent, RateLimiter: r.RateLimiter, NeedLeaderElection: new(false)})
	if r.AllowSecrets {
		b = b.WatchesMetadata(&corev1.Secret{}, r.concerned(kindSecret), changed)
	}
	for kind, newSource := range sourceKinds {
		b = b.Watches(newSource(), r.concerned(kind), builder.WithPredicates(predicate.Funcs{UpdateFunc: sourceChanged}))
		// For a release, the spec and the conditions of its source count too.
		b = b.Watches(newSource(), handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
			return r.observers(refer(object, kind, "", object.GetName()))
		}), changed)
	}
	return b.Complete(r)
}

// sourceChanged passes a new artifact.
func sourceChanged(e event.UpdateEvent) bool {
	before, _ := e.ObjectOld.(source)
	after, _ := e.ObjectNew.(source)
	return !equality.Semantic.DeepEqual(before.GetArtifact(), after.GetArtifact())
}

// namesake returns the SourceTransform that an ExternalArtifact belongs to, or is in the way of.
func (r *Reconciler) namesake(ctx context.Context, external client.Object) []reconcile.Request {
	key := client.ObjectKeyFromObject(external)
	if r.client.Get(ctx, key, &v1alpha1.SourceTransform{}) != nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: key}}
}

// isEcho reports whether an ExternalArtifact has only come to say what its SourceTransform does. All else may be drift.
func (r *Reconciler) isEcho(ctx context.Context, e event.UpdateEvent) bool {
	external, _ := e.ObjectNew.(*sourcev1.ExternalArtifact)
	object := &v1alpha1.SourceTransform{}
	if r.client.Get(ctx, client.ObjectKeyFromObject(external), object) != nil || object.Status.Artifact == nil {
		return false
	}
	return e.ObjectOld.GetGeneration() == external.Generation && metav1.IsControlledBy(external, object) && !setArtifact(external.DeepCopy(), object.Status.Artifact)
}

func (r *Reconciler) concerned(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		ref := refer(object, kind, "", object.GetName())
		return append(r.requests(ctx, client.MatchingFields{referenceIndex: ref.String()}), r.observers(ref)...)
	})
}

// list returns objects of the cache, which must not be changed.
func (r *Reconciler) list(ctx context.Context, options ...client.ListOption) ([]v1alpha1.SourceTransform, error) {
	var list v1alpha1.SourceTransformList
	err := r.client.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...)
	return list.Items, err
}

func (r *Reconciler) requests(ctx context.Context, options ...client.ListOption) (requests []reconcile.Request) {
	objects, err := r.list(ctx, options...)
	if err != nil {
		log.FromContext(ctx).Error(err, "cannot list SourceTransforms")
	}
	for i := range objects {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&objects[i])})
	}
	return requests
}

// start runs in every replica, beside the watches.
func (r *Reconciler) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.mutex.Lock()
	r.queue = queue
	r.mutex.Unlock()
	go wait.Until(func() {
		if err := r.sweep(ctx); err != nil {
			log.FromContext(ctx).Error(err, "cannot remove unused files")
		}
	}, resyncInterval, ctx.Done())
	go func() {
		select {
		case <-ctx.Done():
		case <-r.elected: // There may be changes that no leader has published.
			for _, request := range r.requests(ctx) {
				queue.Add(request)
			}
		}
	}()
	return nil
}

func (r *Reconciler) wake(key types.NamespacedName) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.queue != nil { // Else every object is about to be reconciled.
		r.queue.Add(reconcile.Request{NamespacedName: key})
	}
}

// Restore has the owner of a missing archive rendered again, and reports whether it may exist.
func (r *Reconciler) Restore(ctx context.Context, owner artifact.Owner) bool {
	key, object := types.NamespacedName{Namespace: owner.Namespace, Name: owner.Name}, &v1alpha1.SourceTransform{}
	err := r.client.Get(ctx, key, object)
	if err != nil || ownerOf(object) != owner {
		return client.IgnoreNotFound(err) != nil // The cache may not have started.
	}
	r.wake(key)
	return true
}
