package cluster

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/discovery"
)

// discoveryAge bounds how long an API that no CRD brings stays unseen.
const discoveryAge = time.Minute

// Capabilities are what Helm tells a chart of the cluster.
type Capabilities struct {
	KubeVersion string
	// APIVersions has each GROUP/VERSION and GROUP/VERSION/KIND, sorted.
	APIVersions []string
}

type discovered struct {
	isStale atomic.Bool

	mutex sync.Mutex
	last  Capabilities
	at    time.Time
}

// Capabilities asks the API server, unless it has just done so.
func (c *Cluster) Capabilities() (Capabilities, error) {
	d := &c.discovered
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.isStale.Swap(false) && time.Since(d.at) < discoveryAge {
		return d.last, nil
	}
	d.at = time.Time{}
	client, err := discovery.NewDiscoveryClientForConfig(c.manager.GetConfig())
	if err != nil {
		return Capabilities{}, err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return Capabilities{}, err
	}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // Helm too does without an API service that is down.
		return Capabilities{}, err
	}
	var versions []string
	for _, list := range lists {
		versions = append(versions, list.GroupVersion)
		for _, resource := range list.APIResources {
			versions = append(versions, list.GroupVersion+"/"+resource.Kind)
		}
	}
	slices.Sort(versions)
	d.last, d.at = Capabilities{KubeVersion: version.GitVersion, APIVersions: slices.Compact(versions)}, time.Now()
	return d.last, nil
}
