// Package cluster reads what a render needs of the API server beside its
// source and its variables: the schemas of custom resources, and live objects.
// It remembers who read what, and wakes them when that changes.
package cluster

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Cluster gives out views. It is safe for concurrent use.
type Cluster struct {
	manager manager.Manager
	// lifetime ends every watch.
	lifetime context.Context
	wake     func(types.NamespacedName)

	mutex sync.Mutex
	// views has the latest view of each reader.
	views   map[types.NamespacedName]*View
	watches map[types.NamespacedName]map[watchKey]context.CancelFunc

	definitions definitions
	discovered  discovered
}

// New returns a Cluster that calls wake for a reader whose view may be out of date.
func New(ctx context.Context, mgr manager.Manager, wake func(types.NamespacedName)) (*Cluster, error) {
	c := &Cluster{
		manager: mgr, lifetime: ctx, wake: wake,
		views: map[types.NamespacedName]*View{}, watches: map[types.NamespacedName]map[watchKey]context.CancelFunc{},
		definitions: definitions{cache: mgr.GetCache(), server: mgr.GetAPIReader(), known: map[string]definition{}},
	}
	return c, c.watchDefinitions(ctx)
}

// Forget ends a reader's watches.
func (c *Cluster) Forget(reader types.NamespacedName) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, stop := range c.watches[reader] {
		stop()
	}
	delete(c.watches, reader)
	delete(c.views, reader)
}
