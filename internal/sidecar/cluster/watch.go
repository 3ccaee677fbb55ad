package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

// watchKey is one object, as one user sees it.
type watchKey struct {
	user            string
	resource        runtimeschema.GroupVersionResource
	namespace, name string
}

// watch has the reader woken by each change to an object. The informer's first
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

// onChange takes any, as client-go's handlers do.
func onChange(handle func(cache.ObjectName)) cache.ResourceEventHandler {
	changed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			handle(name)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) }}
}
