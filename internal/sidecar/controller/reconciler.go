// Package controller reconciles SourceTransforms.
//
// kustomize-controller prunes whatever an artifact lacks, and never looks at a
// source's conditions. So only a whole, good render changes the ExternalArtifact.
//
// Every replica renders and stores, since any may be asked for the bytes. Only
// the leader writes to the API server: first the SourceTransform's status,
// which is the record of what is published, then the ExternalArtifact from that.
package controller

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	runtimecontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/events"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
	"github.com/flux-transform/flux-transform/internal/sidecar/cluster"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

// Watches bring every change. These intervals only find what no watch sees, such as a damaged disk.
const (
	resyncInterval  = 10 * time.Minute
	failureInterval = time.Minute
)

// Options are what the operator of the controller decides.
type Options struct {
	// Address is the host and port under which the store is served.
	Address string
	// NoCrossNamespaceRefs refuses a source or a dependency in another namespace.
	NoCrossNamespaceRefs bool
	// Namespace, if set, is the only one that is watched.
	Namespace string
	// RuntimeNamespace is the controller's own. A SourceTransform there may use the charts of all namespaces.
	RuntimeNamespace string
	// AllowSecrets lets values from Secrets into artifacts.
	AllowSecrets bool
	// DefaultServiceAccount reads live objects for a SourceTransform that names no account.
	DefaultServiceAccount string
	// Limits are the highest that a SourceTransform may have.
	Limits transform.Limits

	// Concurrent is the number of renders at a time, and at least 2. Half of them may be slow.
	Concurrent int
	// SlowAfter is the time from which a render counts as slow.
	SlowAfter time.Duration

	RateLimiter workqueue.TypedRateLimiter[reconcile.Request]
}

// Reconciler renders SourceTransforms and publishes the results.
type Reconciler struct {
	Options
	Store   *artifact.Store
	Sources *artifact.Cache
	Workers *worker.Pool
	Events  events.Recorder
	Metrics runtimecontroller.Metrics
	Gauges  Gauges

	// client reads from the cache, and server past it.
	client  client.Client
	server  client.Reader
	cluster *cluster.Cluster
	elected <-chan struct{}
	slow    *slots

	mutex sync.Mutex
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
	// renderings has the last render of each object.
	renderings map[types.NamespacedName]*rendering
}

// attempt is one reconciliation.
type attempt struct {
	*Reconciler
	object *v1alpha1.SourceTransform
	// saved is the object as the API server has it.
	saved *v1alpha1.SourceTransform
	// poll, unless zero, is how soon live objects must be read again.
	poll time.Duration
	// isLeader is set if this replica writes to the API server.
	isLeader bool
	// isQueued is set if the object is left waiting for a slot.
	isQueued bool
	// hasNewFault is set if a release has come to wait for a chart that cannot be used.
	hasNewFault bool
	// remark ends the message of a success.
	remark string
}

func (r *Reconciler) leads() bool {
	select {
	case <-r.elected:
		return true
	default:
		return false
	}
}

// Reconcile brings one SourceTransform up to date.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object, leads := &v1alpha1.SourceTransform{}, r.leads()
	a := &attempt{Reconciler: r, isLeader: leads}
	defer func() {
		if !a.isQueued {
			r.slow.leave(request.NamespacedName)
		}
	}()
	err := r.client.Get(ctx, request.NamespacedName, object) // The cache has only the objects of this shard.
	if err == nil && leads {
		// A stale record of what is published could let an object be dropped.
		object = &v1alpha1.SourceTransform{}
		err = r.server.Get(ctx, request.NamespacedName, object)
	}
	if apierrors.IsNotFound(err) {
		return reconcile.Result{}, r.forget(ctx, request.NamespacedName)
	} else if err != nil {
		return reconcile.Result{}, err
	}

	a.object, a.saved = object, object.DeepCopy()
	defer a.record(ctx, time.Now())
	switch {
	case !object.DeletionTimestamp.IsZero():
		return reconcile.Result{}, a.finalize(ctx)
	case leads && !object.Spec.Suspend:
		err = a.lead(ctx)
	case leads && conditions.GetReason(object, meta.ReadyCondition) == meta.ProgressingReason:
		err = a.conclude(ctx, nil, stalled.fail(meta.SuspendedReason, "it was suspended before its render was published"))
	// Any replica may be asked for the archive, even that of a suspended object.
	case !object.Spec.Suspend, object.Status.Artifact != nil && !r.Store.Has(object.Status.Artifact.Path):
		_, err = a.render(ctx)
	}

	switch f, isFailure := errors.AsType[*failure](err); {
	case err == nil:
		return reconcile.Result{RequeueAfter: cmp.Or(a.poll, resyncInterval)}, nil
	case errors.Is(err, errSuperseded), isFailure && f.outlook != retried:
		return reconcile.Result{RequeueAfter: cmp.Or(a.poll, failureInterval)}, nil
	default:
		return reconcile.Result{}, err
	}
}

// lead is the leader's attempt. It repairs the ExternalArtifact even if the render fails.
func (a *attempt) lead(ctx context.Context) error {
	if err := a.addFinalizer(ctx); err != nil {
		return err
	}
	external, err := a.ownExternalArtifact(ctx)
	if err == nil {
		err = a.advance(ctx)
		err = cmp.Or(a.announce(ctx, external), err)
	}
	if ctx.Err() != nil || errors.Is(err, errSuperseded) {
		return cmp.Or(ctx.Err(), err) // The attempt has no result for the status.
	}
	return cmp.Or(a.conclude(ctx, external, err), err)
}

func (a *attempt) record(ctx context.Context, start time.Time) {
	a.Metrics.RecordDuration(ctx, a.object, start)
	a.Metrics.RecordReadiness(ctx, a.object)
	a.Metrics.RecordSuspend(ctx, a.object, a.object.Spec.Suspend)
	a.Gauges.recordStatus(a.object)
}

func (a *attempt) key() types.NamespacedName { return client.ObjectKeyFromObject(a.object) }

func ownerOf(object *v1alpha1.SourceTransform) artifact.Owner {
	return artifact.Owner{Namespace: object.Namespace, Name: object.Name, UID: string(object.UID)}
}
