package cluster

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Access says what a view may read.
type Access struct {
	// ServiceAccount is in the reader's namespace. Without one, no live object can be read.
	ServiceAccount string
	// Secrets, if set, is why no Secret may be read.
	Secrets error
}

// View is the cluster as one render sees it: it reads each thing once. It is a live.Cluster.
type View struct {
	cluster *Cluster
	ctx     context.Context
	reader  types.NamespacedName
	access  Access

	// groups is guarded by the cluster's mutex. It has the API groups whose CRDs matter.
	groups map[string]bool

	mutex    sync.Mutex
	versions Versions
	catalogs map[kube.Type]*schema.Catalog
	objects  map[kube.Ref]reading
	watched  map[watchKey]bool
	poll     time.Duration
	err      error
}

// Versions tells the state of the CRDs in some API groups.
type Versions map[string]string

// View starts a view, which ends with ctx or with Close.
func (c *Cluster) View(ctx context.Context, reader types.NamespacedName, access Access) *View {
	v := &View{
		cluster: c, ctx: ctx, reader: reader, access: access, groups: map[string]bool{},
		versions: Versions{}, catalogs: map[kube.Type]*schema.Catalog{}, objects: map[kube.Ref]reading{}, watched: map[watchKey]bool{},
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.views[reader] = v
	return v
}

// Close ends the reader's watches of the objects that this view did not read.
func (v *View) Close() {
	v.catalogs, v.objects = nil, nil
	v.cluster.mutex.Lock()
	defer v.cluster.mutex.Unlock()
	maps.DeleteFunc(v.cluster.watches[v.reader], func(key watchKey, stop context.CancelFunc) bool {
		if !v.watched[key] {
			stop()
		}
		return !v.watched[key]
	})
}

// Err returns the first failure to read. A render that met one is void.
func (v *View) Err() error { return v.err }

// Poll returns how soon to look again, in case a watch is not allowed or not yet possible. Zero is never.
func (v *View) Poll() time.Duration { return v.poll }

// Versions returns the state of the CRDs that the view was asked for.
func (v *View) Versions() Versions { return v.versions }

// Has reports whether the CRDs are still in the state of an earlier view.
func (v *View) Has(earlier Versions) bool {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for group := range earlier {
		v.definitionsIn(group)
	}
	return v.err == nil && maps.Equal(v.versions, earlier)
}

// Schemas returns the schemas of a type's CRD, or nil.
func (v *View) Schemas(t kube.Type) *schema.Catalog {
	if t.Group() == "" {
		return nil
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	catalog, ok := v.catalogs[t]
	if !ok {
		var err error
		catalog, err = v.cluster.definitions.find(v.ctx, v.definitionsIn(t.Group()), t.Kind)
		v.catalogs[t], v.err = catalog, cmp.Or(v.err, err)
	}
	return catalog
}

// concerns has the reader woken when a CRD of a group changes. Call it before a read, so that no change is missed.
func (v *View) concerns(group string) {
	v.cluster.mutex.Lock()
	defer v.cluster.mutex.Unlock()
	v.groups[group] = true
}
