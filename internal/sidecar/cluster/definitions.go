package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform/schema"
)

const groupIndex = "group"

var crdType = runtimeschema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: kube.CRDKind}

// definitions fetches a CRD only when an object of its kind needs a type. A
// cluster's CRDs can take hundreds of megabytes, so only their names are watched.
type definitions struct {
	mutex sync.Mutex
	known map[string]definition
}

type definition struct {
	version, kind string
	// catalog is nil if the CRD was fetched in the search for another kind.
	catalog *schema.Catalog
}

func groupOf(crdName string) string {
	_, group, _ := strings.Cut(crdName, ".")
	return group
}

func versionOf(crd metav1.Object) string { return fmt.Sprint(crd.GetUID(), "/", crd.GetGeneration()) }

func (c *Cluster) watchDefinitions(ctx context.Context) error {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(crdType)
	err := c.manager.GetFieldIndexer().IndexField(ctx, crd, groupIndex, func(crd client.Object) []string { return []string{groupOf(crd.GetName())} })
	if err != nil {
		return err
	}
	informer, err := c.manager.GetCache().GetInformer(ctx, crd)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(onChange(func(name cache.ObjectName) {
		c.discovered.isStale.Store(true)
		c.mutex.Lock()
		defer c.mutex.Unlock()
		for reader, view := range c.views {
			if view.groups[groupOf(name.Name)] {
				c.wake(reader)
			}
		}
	}))
	return err
}

func (v *View) definitionsIn(group string) []metav1.PartialObjectMetadata {
	v.concerns(group)
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(crdType.GroupVersion().WithKind(crdType.Kind + "List"))
	v.err = cmp.Or(v.err, v.cluster.manager.GetCache().List(v.ctx, &list, client.MatchingFields{groupIndex: group}))

	var versions []string
	for i := range list.Items {
		versions = append(versions, versionOf(&list.Items[i]))
	}
	slices.Sort(versions)
	// If they change within one view, the first state is the one that the render may hold.
	if _, ok := v.versions[group]; !ok {
		v.versions[group] = strings.Join(versions, " ")
	}
	return list.Items
}

// findSchemas returns the schemas of a kind among the CRDs of its group, or nil.
func (c *Cluster) findSchemas(ctx context.Context, crds []metav1.PartialObjectMetadata, kind string) (*schema.Catalog, error) {
	// A CRD's name has only the plural, so those that start like the kind are tried first.
	stem := strings.TrimRight(strings.ToLower(kind), "ys")
	likely := slices.DeleteFunc(slices.Clone(crds), func(crd metav1.PartialObjectMetadata) bool { return !strings.HasPrefix(crd.Name, stem) })

	d := &c.definitions
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, crd := range slices.Concat(likely, crds) {
		known := d.known[crd.Name]
		if known.version != versionOf(&crd) || known.kind == kind && known.catalog == nil {
			var err error
			if known, err = c.fetchDefinition(ctx, crd.Name, kind); err != nil {
				return nil, fmt.Errorf("cannot read the CRD %s: %w", crd.Name, err)
			}
			d.known[crd.Name] = known
		}
		if known.kind == kind {
			return known.catalog, nil
		}
	}
	return nil, nil
}

func (c *Cluster) fetchDefinition(ctx context.Context, name, wantedKind string) (definition, error) {
	var crd unstructured.Unstructured
	crd.SetGroupVersionKind(crdType)
	if err := c.manager.GetAPIReader().Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
		return definition{}, client.IgnoreNotFound(err)
	}
	fetched := definition{version: versionOf(&crd)}
	fetched.kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	if fetched.kind != wantedKind {
		return fetched, nil
	}
	data, err := crd.MarshalJSON()
	if err != nil {
		return definition{}, err
	}
	fetched.catalog = &schema.Catalog{}
	return fetched, fetched.catalog.AddCRDs(data)
}
