package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/transport"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
)

const (
	objectPoll = time.Minute
	// kindPoll is short, since discovery lists a kind only a little after its CRD's last change.
	kindPoll = 5 * time.Second
)

// ErrDenied is the cause of each read that is not allowed.
var ErrDenied = errors.New("the read is denied")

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
	case ref.IsSecret() && v.access.Secrets != nil:
		return nil, fmt.Errorf("%w: %w", ErrDenied, v.access.Secrets)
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
