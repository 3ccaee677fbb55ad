// Package cluster reads what a render needs of the API server beside its
// source and its variables: the schemas of custom resources, and live objects.
// It remembers who read what, and wakes them when that changes.
package cluster

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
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
		definitions: definitions{known: map[string]definition{}},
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

// watchKey is one object, as one user sees it.
type watchKey struct {
	user            string
	resource        runtimeschema.GroupVersionResource
	namespace, name string
}

// watch makes each change to an object wake the reader. The informer's first
// event covers a change between the read and the start of the watch.
func (v *View) watch(key watchKey) error {
	c, reader := v.cluster, v.reader
	v.watched[key] = true
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.watches[reader][key] != nil {
		return nil
	}

	client, err := metadata.NewForConfigAndClient(c.manager.GetConfig(), c.clientOf(key.user))
	if err != nil {
		return err
	}
	informer := metadatainformer.NewFilteredMetadataInformer(client, key.resource, key.namespace, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, key.name).String()
	}).Informer()
	if _, err := informer.AddEventHandler(onChange(func(cache.ObjectName) { c.wake(reader) })); err != nil {
		return err
	}
	if c.watches[reader] == nil {
		c.watches[reader] = map[watchKey]context.CancelFunc{}
	}
	var ctx context.Context
	ctx, c.watches[reader][key] = context.WithCancel(c.lifetime)
	go informer.RunWithContext(ctx)
	return nil
}

// onChange returns a handler that calls handle for each object that is added, changed or deleted.
func onChange(handle func(cache.ObjectName)) cache.ResourceEventHandler {
	changed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			handle(name)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) }}
}
