package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllertest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/sidecar/cluster"
)

var reader = types.NamespacedName{Namespace: "team", Name: "app"}

// host is as much of a manager as a Cluster uses.
type host struct {
	manager.Manager
	crds   *crds
	server *httptest.Server
}

func (h host) GetCache() cache.Cache                { return h.crds }
func (h host) GetAPIReader() client.Reader          { return h.crds }
func (h host) GetFieldIndexer() client.FieldIndexer { return h.crds }
func (h host) GetConfig() *rest.Config              { return &rest.Config{Host: h.server.URL} }
func (h host) GetHTTPClient() *http.Client          { return h.server.Client() }

func (host) GetRESTMapper() meta.RESTMapper {
	core := schema.GroupVersion{Version: "v1"}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{core})
	mapper.Add(core.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(core.WithKind("Secret"), meta.RESTScopeNamespace)
	return mapper
}

// crds are those of the group example.com.
type crds struct {
	cache.Cache
	informer   *controllertest.FakeInformer
	generation int64
	fetched    []string
}

// plurals and kinds belong together by their index.
var plurals, kinds = []string{"apples", "mice", "policies", "policyreports"}, []string{"Apple", "Mouse", "Policy", "PolicyReport"}

func (*crds) IndexField(context.Context, client.Object, string, client.IndexerFunc) error { return nil }

func (c *crds) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return c.informer, nil
}

func (c *crds) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	list, _ := into.(*metav1.PartialObjectMetadataList)
	for _, plural := range plurals {
		list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: plural + ".example.com", Generation: c.generation}})
	}
	return nil
}

func (c *crds) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	plural := strings.TrimSuffix(key.Name, ".example.com")
	c.fetched = append(c.fetched, plural)
	crd, _ := into.(*unstructured.Unstructured)
	return crd.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": %q, "generation": %d},
		"spec": {"group": "example.com", "names": {"kind": %q}, "versions": [{"name": "v1", "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`,
		key.Name, c.generation, kinds[slices.Index(plurals, plural)]))
}

// serveObjects lets the account team/reader get any object of its namespace but the one named missing.
func serveObjects(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.Header.Get("Impersonate-User") != "system:serviceaccount:team:reader", !strings.Contains(r.URL.Path, "/namespaces/team/"):
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Query().Has("fieldSelector"): // A watch sees no change.
		<-r.Context().Done()
	case path.Base(r.URL.Path) == "missing":
		w.WriteHeader(http.StatusNotFound)
	default:
		_, _ = w.Write([]byte(`{"apiVersion": "v1", "kind": "ConfigMap"}`))
	}
}

func newCluster(t *testing.T, wake func(types.NamespacedName)) (*cluster.Cluster, *crds) {
	t.Helper()
	h := host{crds: &crds{informer: controllertest.NewFakeInformer(), generation: 1}, server: httptest.NewServer(http.HandlerFunc(serveObjects))}
	t.Cleanup(h.server.Close)
	c, err := cluster.New(t.Context(), h, wake)
	if err != nil {
		t.Fatal(err)
	}
	return c, h.crds
}

func TestACRDIsFetchedOnlyForItsKind(t *testing.T) {
	c, definitions := newCluster(t, nil)
	for _, step := range []struct {
		generation    int64
		kind, fetched string
	}{
		{1, "Policy", "policies"},
		{1, "Policy", ""},
		{1, "Mouse", "apples mice"},
		{1, "Apple", "apples"}, // Only its kind was kept.
		{1, "Unknown", "policyreports"},
		{1, "Unknown", ""},
		{2, "Policy", "policies"},
	} {
		definitions.generation, definitions.fetched = step.generation, nil
		view := c.View(t.Context(), reader, kube.Access{})
		catalog := view.Schemas(kube.Type{APIVersion: "example.com/v1", Kind: step.kind})
		if view.Err() != nil || (catalog != nil) != slices.Contains(kinds, step.kind) || strings.Join(definitions.fetched, " ") != step.fetched {
			t.Errorf("%+v gives %v and %v, and fetches %v", step, catalog, view.Err(), definitions.fetched)
		}
	}
}

func TestAChangedCRDConcernsOnlyThoseWhoUsedItsGroup(t *testing.T) {
	var woken []types.NamespacedName
	c, definitions := newCluster(t, func(key types.NamespacedName) { woken = append(woken, key) })
	c.View(t.Context(), types.NamespacedName{Name: "bystander"}, kube.Access{})
	view := c.View(t.Context(), reader, kube.Access{})
	view.Schemas(kube.Type{APIVersion: "example.com/v1", Kind: "Apple"})
	for _, name := range []string{"pears.example.com", "pears.example.org"} {
		definitions.informer.Add(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	if !slices.Equal(woken, []types.NamespacedName{reader}) {
		t.Errorf("%v were woken", woken)
	}
	for generation, want := range map[int64]bool{1: true, 2: false} {
		if definitions.generation = generation; c.View(t.Context(), reader, kube.Access{}).Has(view.Versions()) != want {
			t.Errorf("in generation %d, want Has to be %t", generation, want)
		}
	}
}

func TestALiveObjectIsReadAsTheServiceAccount(t *testing.T) {
	account, settings := kube.Access{ServiceAccount: "reader"}, kube.Ref{Kind: "ConfigMap", Name: "settings"}
	for name, test := range map[string]struct {
		access kube.Access
		ref    kube.Ref
		want   error
	}{
		"its own object":     {account, settings, nil},
		"no account":         {kube.Access{}, settings, cluster.ErrDenied},
		"another account":    {kube.Access{ServiceAccount: "default"}, settings, cluster.ErrDenied},
		"another namespace":  {account, settings.In("other"), cluster.ErrDenied},
		"a Secret":           {account, kube.Ref{Kind: "Secret", Name: "s"}, cluster.ErrSecretsRefused},
		"one in lower case":  {account, kube.Ref{Kind: "secret", Name: "s"}, cluster.ErrSecretsRefused},
		"one that is let in": {kube.Access{ServiceAccount: "reader", Secrets: true}, kube.Ref{Kind: "Secret", Name: "s"}, nil},
		"a missing object":   {account, kube.Ref{Kind: "ConfigMap", Name: "missing"}, live.ErrNoObject},
		"a missing kind":     {account, kube.Ref{Kind: "Thing", Name: "a"}, live.Missing("the cluster has no such kind")},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := newCluster(t, func(types.NamespacedName) {})
			view := c.View(t.Context(), reader, test.access)
			// What is missing is awaited, so only a denial voids the render.
			if _, err := view.Get(test.ref); !errors.Is(err, test.want) || (view.Err() != nil) != errors.Is(err, cluster.ErrDenied) {
				t.Errorf("got %v, and %v in the view, want %v", err, view.Err(), test.want)
			}
		})
	}
}
