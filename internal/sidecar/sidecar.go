// Package sidecar is the process that runs the controller and serves its artifacts.
package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	runtimeclient "github.com/fluxcd/pkg/runtime/client"
	runtimecontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/events"
	"github.com/fluxcd/pkg/runtime/leaderelection"
	"github.com/fluxcd/pkg/runtime/logger"
	"github.com/fluxcd/pkg/runtime/metrics"
	"github.com/fluxcd/pkg/runtime/probes"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
	"github.com/flux-transform/flux-transform/internal/sidecar/controller"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

const name = "flux-transform"

// idleWorkerTime is the longest that an idle worker keeps its memory.
const idleWorkerTime = time.Minute

// Main runs until a signal stops it, and returns the exit code.
func Main(version string) int {
	job.ServeWorker()
	version = cmp.Or(version, "(devel)")
	o, err := parse(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil:
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		return 2
	case o.showsVersion:
		fmt.Println(name, "sidecar", version)
		return 0
	}
	logger.SetLogger(logger.NewLogger(o.logger))
	log.Log.Info("starting", "version", version, "address", o.controller.Address)
	if err := run(signals.SetupSignalHandler(), o); err != nil {
		log.Log.Error(err, "stopped")
		return 1
	}
	return 0
}

func run(ctx context.Context, o *options) error {
	mgr, err := newManager(o)
	if err != nil {
		return err
	}

	o.controller.Limits.BuildMemory = limitMemory(o.controller)
	r := &controller.Reconciler{
		Options: o.controller, Store: &artifact.Store{Dir: o.storagePath, Retention: o.retention},
		Metrics: runtimecontroller.NewMetrics(mgr, metrics.MustMakeRecorder(), v1alpha1.Finalizer),
		Gauges:  controller.NewGauges(runtimemetrics.Registry),
	}
	r.Workers = worker.NewPool(o.controller.Concurrent)
	defer r.Workers.Close()
	go wait.Until(r.Workers.Close, idleWorkerTime, ctx.Done())
	if r.Sources, err = artifact.NewCache(filepath.Join(o.storagePath, "flux-transform-sources"), o.controller.Limits); err != nil {
		return err
	}
	if r.Events, err = events.NewRecorder(log.Log, o.eventsAddress, name, events.WithManager(mgr), events.WithRetryMax(1)); err != nil {
		return err
	}
	if err := r.Setup(ctx, mgr); err != nil {
		return fmt.Errorf("cannot watch; are the CRDs of flux-transform and of Flux 2.7 or later installed? %w", err)
	}
	probes.SetupChecks(mgr, log.Log)

	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", o.storageAddress)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: &artifact.Server{Store: r.Store, Restore: r.Restore}, ReadHeaderTimeout: 10 * time.Second}
	if err := mgr.Add(&manager.Server{Name: "artifacts", Server: server, Listener: listener, ShutdownTimeout: new(10 * time.Second)}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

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

// limitMemory sets the soft limit of this process, and returns buildMemory. If
// the processes together passed the container's limit, the kernel would kill them all.
func limitMemory(o controller.Options) int {
	container, err := memlimit.FromCgroup()
	if err != nil {
		log.Log.V(1).Info("the container has no memory limit", "cause", err.Error())
		return o.Limits.BuildMemory
	}
	build, own := shareMemory(int(min(container, math.MaxInt)), o.Concurrent, o.Limits.BuildMemory)
	debug.SetMemoryLimit(min(int64(own), debug.SetMemoryLimit(-1))) // A lower GOMEMLIMIT stays.
	log.Log.Info("sharing the container's memory", "limit", container, "buildMemory", build)
	return build
}

// shareMemory gives each build and this process an equal share, unless the operator has chosen that of a build.
func shareMemory(container, builds, chosen int) (build, own int) {
	share := container / (builds + 1)
	build = cmp.Or(chosen, min(share, transform.Limits{}.WithDefaults().BuildMemory))
	return build, max(share, container-builds*build)
}
