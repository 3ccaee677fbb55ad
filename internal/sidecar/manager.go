package sidecar

import (
	"errors"
	"os"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	runtimeclient "github.com/fluxcd/pkg/runtime/client"
	runtimecontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/leaderelection"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
)

func newManager(o *options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(corev1.AddToScheme, sourcev1.AddToScheme, kustomizev1.AddToScheme, v1alpha1.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}
	selector, err := runtimecontroller.GetWatchSelector(o.watch)
	if err != nil {
		return nil, err
	}
	caching := cache.Options{
		ByObject:         map[client.Object]cache.ByObject{&v1alpha1.SourceTransform{}: {Label: selector}},
		DefaultTransform: trim,
	}
	namespace := os.Getenv(runtimecontroller.EnvRuntimeNamespace)
	o.controller.RuntimeNamespace = namespace
	if !o.watch.AllNamespaces {
		if namespace == "" {
			return nil, errors.New("--watch-all-namespaces=false needs " + runtimecontroller.EnvRuntimeNamespace)
		}
		o.controller.Namespace = namespace
		caching.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	lease := name + "-leader-election"
	if o.watch.LabelSelector != "" {
		lease = leaderelection.GenerateID(lease, o.watch.LabelSelector)
	}

	return manager.New(runtimeclient.GetConfigOrDie(o.client), manager.Options{
		Scheme: scheme, Cache: caching, Client: client.Options{FieldOwner: name},
		Metrics: metricsserver.Options{BindAddress: o.metricsAddress}, HealthProbeBindAddress: o.healthAddress,

		LeaderElection: o.election.Enable, LeaderElectionID: lease, LeaderElectionNamespace: namespace,
		LeaderElectionReleaseOnCancel: o.election.ReleaseOnCancel, LeaseDuration: &o.election.LeaseDuration,
		RenewDeadline: &o.election.RenewDeadline, RetryPeriod: &o.election.RetryPeriod,
	})
}

// trim keeps the cache small. Of a Secret it keeps no annotation, since kubectl puts a copy of the data there.
func trim(object any) (any, error) {
	if partial, ok := object.(*metav1.PartialObjectMetadata); ok {
		partial.Annotations, partial.Labels, partial.OwnerReferences = nil, nil, nil
	}
	return cache.TransformStripManagedFields()(object)
}
