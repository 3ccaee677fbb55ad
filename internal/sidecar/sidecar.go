// Package sidecar is the process that runs the controller and serves its artifacts.
package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	runtimecontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/events"
	"github.com/fluxcd/pkg/runtime/logger"
	"github.com/fluxcd/pkg/runtime/metrics"
	"github.com/fluxcd/pkg/runtime/probes"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
	"github.com/flux-transform/flux-transform/internal/sidecar/controller"
	"github.com/flux-transform/flux-transform/internal/worker"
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
