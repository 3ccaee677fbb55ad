package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/transport"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// View is the cluster as one render sees it: it reads each thing once. It is a live.Cluster.
type View struct {
	cluster *Cluster
	ctx     context.Context
	reader  types.NamespacedName
	access  kube.Access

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

// View starts a view, which ends with ctx or with Close. It reads live objects only as the service account of access.
func (c *Cluster) View(ctx context.Context, reader types.NamespacedName, access kube.Access) *View {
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
		catalog, err = v.cluster.findSchemas(v.ctx, v.definitionsIn(t.Group()), t.Kind)
		v.catalogs[t], v.err = catalog, cmp.Or(v.err, err)
	}
	return catalog
}

// concerns makes a change to a CRD of a group wake the reader. Call it before a read, so that no change is missed.
func (v *View) concerns(group string) {
	v.cluster.mutex.Lock()
	defer v.cluster.mutex.Unlock()
	v.groups[group] = true
}

const (
	objectPoll = time.Minute
	// kindPoll is short, since discovery lists a kind only a little after its CRD's last change.
	kindPoll = 5 * time.Second
)

// ErrDenied is the cause of each read that is not allowed.
var ErrDenied = errors.New("the read is denied")

// ErrSecretsRefused says why no Secret may be read.
var ErrSecretsRefused = errors.New("artifacts are served over the network, so values from Secrets need the controller's --allow-secret-variables")

type reading struct {
	object *live.Object
	err    error
}

// Get reads an object as the view's service account, and watches it from then on.
func (v *View) Get(ref kube.Ref) (*live.Object, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	r, ok := v.objects[ref]
	if !ok {
		var data []byte
		if data, r.err = v.get(ref); r.err == nil {
			r.object, r.err = live.NewObject(ref, data)
		}
		v.objects[ref] = r
		if !live.IsMissing(r.err) {
			v.err = cmp.Or(v.err, r.err)
		}
	}
	return r.object, r.err
}

// JSON is Get for a whole object that a render can do without: its errors are not the view's.
func (v *View) JSON(ref kube.Ref) ([]byte, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.get(ref)
}

func (v *View) get(ref kube.Ref) ([]byte, error) {
	switch {
	case v.access.ServiceAccount == "":
		return nil, fmt.Errorf("%w: set spec.serviceAccountName to an account that may read the object", ErrDenied)
	case ref.IsSecret() && !v.access.Secrets:
		return nil, fmt.Errorf("%w: %w", ErrDenied, ErrSecretsRefused)
	}

	v.concerns(ref.APIGroup())
	v.poll = cmp.Or(v.poll, objectPoll)
	mapping, err := v.cluster.manager.GetRESTMapper().RESTMapping(runtimeschema.GroupKind{Group: ref.APIGroup(), Kind: ref.Kind}, ref.Versions()...)
	if meta.IsNoMatchError(err) {
		v.poll = kindPoll
		return nil, live.Missing("the cluster has no such kind")
	} else if err != nil {
		return nil, err
	}

	key := watchKey{
		user:     "system:serviceaccount:" + v.reader.Namespace + ":" + v.access.ServiceAccount,
		resource: mapping.Resource, name: ref.Name,
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		key.namespace = cmp.Or(ref.Namespace, v.reader.Namespace)
	}
	client, err := dynamic.NewForConfigAndClient(v.cluster.manager.GetConfig(), v.cluster.clientOf(key.user))
	if err != nil {
		return nil, err
	}
	object, err := client.Resource(key.resource).Namespace(key.namespace).Get(v.ctx, key.name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w: %w", ErrDenied, err)
	case apierrors.IsNotFound(err):
		return nil, cmp.Or[error](v.watch(key), live.ErrNoObject)
	case err != nil:
		return nil, err
	}
	data, err := object.MarshalJSON()
	return data, cmp.Or(err, v.watch(key))
}

// clientOf shares the manager's connections, and never its rights.
func (c *Cluster) clientOf(user string) *http.Client {
	return &http.Client{Transport: transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: user}, c.manager.GetHTTPClient().Transport)}
}
