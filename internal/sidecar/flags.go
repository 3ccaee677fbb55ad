package sidecar

import (
	"cmp"
	"flag"
	"fmt"
	"net"
	"time"

	runtimeclient "github.com/fluxcd/pkg/runtime/client"
	runtimecontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/leaderelection"
	"github.com/fluxcd/pkg/runtime/logger"
	"github.com/spf13/pflag"
	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/sidecar/controller"
)

type options struct {
	controller controller.Options

	storagePath, storageAddress                  string
	retention                                    time.Duration
	metricsAddress, healthAddress, eventsAddress string
	showsVersion                                 bool

	client   runtimeclient.Options
	logger   logger.Options
	election leaderelection.Options
	watch    runtimecontroller.WatchOptions
}

// parse reads the flags. Their defaults suit the kustomize-controller pod, where 8080 and 9440 are taken.
func parse(arguments []string) (*options, error) {
	o, flags := &options{}, pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.StringVar(&o.storagePath, "storage-path", "/data", "The folder for artifacts and unpacked sources. It may be lost at any time.")
	flags.StringVar(&o.storageAddress, "storage-addr", "127.0.0.1:9790", "The address that the artifact server binds to.")
	flags.StringVar(&o.controller.Address, "storage-adv-addr", "", "The address in the URLs of artifacts. The default is --storage-addr.")
	flags.DurationVar(&o.retention, "artifact-retention-ttl", time.Minute, "How long an artifact is still served after it is replaced.")
	flags.StringVar(&o.metricsAddress, "metrics-addr", ":9791", "The address that the metrics endpoint binds to.")
	flags.StringVar(&o.healthAddress, "health-addr", ":9792", "The address that the health endpoint binds to.")
	flags.StringVar(&o.eventsAddress, "events-addr", "", "The address of notification-controller.")
	flags.IntVar(&o.controller.Concurrent, "concurrent", 4, "The number of renders at a time, at least 2. Half of them may be slow ones.")
	flags.DurationVar(&o.controller.SlowAfter, "slow-render-after", 3*time.Second, "The time from which a render counts as slow.")
	flags.BoolVar(&o.watch.AllNamespaces, "watch-all-namespaces", true, "Watch all namespaces, and not only RUNTIME_NAMESPACE.")
	flags.StringVar(&o.watch.LabelSelector, "watch-label-selector", "", "Reconcile only the SourceTransforms with these labels.")
	flags.BoolVar(&o.controller.NoCrossNamespaceRefs, "no-cross-namespace-refs", true, "Refuse a source or a dependency in another namespace.")
	flags.BoolVar(&o.controller.AllowSecrets, "allow-secret-variables", false, "Allow values from Secrets. The default is true only if --storage-addr is a loopback address.")
	flags.StringVar(&o.controller.DefaultServiceAccount, "default-service-account", "", "The account that reads live objects for a SourceTransform that names none.")
	limits := flags.StringArray("limit", nil, "Change a limit, such as treeBytes=1Gi. No SourceTransform can raise it.")
	flags.BoolVar(&o.showsVersion, "version", false, "Print the version.")

	var retry runtimecontroller.RateLimiterOptions
	flags.DurationVar(&retry.MinRetryDelay, "min-retry-delay", 750*time.Millisecond, "The first delay after a failure that may pass.")
	flags.DurationVar(&retry.MaxRetryDelay, "max-retry-delay", time.Minute, "The longest delay after a failure that may pass.")
	o.client.BindFlags(flags)
	o.logger.BindFlags(flags)
	o.election.BindFlags(flags)
	kubeconfig := flag.NewFlagSet(name, flag.ContinueOnError)
	clientconfig.RegisterFlags(kubeconfig)
	flags.AddGoFlagSet(kubeconfig)

	if err := flags.Parse(arguments); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("%q is not a flag; a switch takes its value after =", flags.Arg(0))
	}
	o.controller.Concurrent = max(2, o.controller.Concurrent) // With one, a slow render would hold up all others.
	o.controller.RateLimiter = runtimecontroller.GetRateLimiter(retry)
	return o, cmp.Or(o.setAddress(flags.Changed("allow-secret-variables")), o.setLimits(*limits))
}

func (o *options) setAddress(secretsAreDecided bool) error {
	host, _, err := net.SplitHostPort(o.storageAddress)
	if err != nil {
		return fmt.Errorf("--storage-addr: %w", err)
	}
	ip := net.ParseIP(host)
	if o.controller.Address == "" && (host == "" || ip.IsUnspecified()) {
		return fmt.Errorf("--storage-addr=%s names no host, so --storage-adv-addr must say where Flux finds the artifacts", o.storageAddress)
	}
	o.controller.Address = cmp.Or(o.controller.Address, o.storageAddress)
	if !secretsAreDecided {
		o.controller.AllowSecrets = host == "localhost" || ip.IsLoopback()
	}
	return nil
}

func (o *options) setLimits(values []string) error {
	limit, _ := config.OptionNamed("limit")
	var assignments []config.Assignment
	for _, value := range values {
		assignments = append(assignments, config.Assignment{Option: limit, Value: value})
	}
	settings, err := config.Settings{}.With(assignments)
	o.controller.Limits = settings.Limits
	return err
}
