package controller

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/events"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllertest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
	"github.com/flux-transform/flux-transform/internal/worker"
)

func TestMain(m *testing.M) {
	job.ServeWorker()
	log.SetLogger(logr.Discard())
	m.Run()
}

const namespace = "tenant"

// world is a reconciler with an API server in memory, and a server of sources on loopback.
type world struct {
	*testing.T
	*Reconciler
	upstream *artifact.Store
	url      string
}

// host is as much of a manager as a reconciler uses. Its cluster has no CRD.
type host struct {
	manager.Manager
	client  client.Client
	elected chan struct{}
	url     string
}

func (h host) GetClient() client.Client           { return h.client }
func (h host) GetAPIReader() client.Reader        { return h.client }
func (h host) Elected() <-chan struct{}           { return h.elected }
func (host) GetCache() cache.Cache                { return emptyCache{} }
func (host) GetFieldIndexer() client.FieldIndexer { return emptyCache{} }

func (h host) GetConfig() *rest.Config { return &rest.Config{Host: h.url} }

func (host) GetRESTMapper() apimeta.RESTMapper { return apimeta.NewDefaultRESTMapper(nil) }

type emptyCache struct{ cache.Cache }

func (emptyCache) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (emptyCache) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return nil
}

func (emptyCache) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return controllertest.NewFakeInformer(), nil
}

type noEvents struct{ events.Recorder }

func (noEvents) AnnotatedEventf(_, _ runtime.Object, _ map[string]string, _, _, _, _ string, _ ...any) {
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, upstream: &artifact.Store{Dir: t.TempDir()}, Reconciler: &Reconciler{
		Options: Options{Address: "sidecar.invalid", NoCrossNamespaceRefs: true, Concurrent: 2, SlowAfter: time.Hour},
		Store:   &artifact.Store{Dir: t.TempDir()}, Workers: worker.NewPool(2), Events: noEvents{}, Gauges: NewGauges(prometheus.NewRegistry()),
	}}
	t.Cleanup(w.Workers.Close)
	server := httptest.NewServer(http.FileServer(http.Dir(w.upstream.Dir)))
	t.Cleanup(server.Close)
	var err error
	w.url = server.URL
	w.Sources, err = artifact.NewCache(t.TempDir(), w.Limits)
	w.check(err)

	scheme, groups := runtime.NewScheme(), runtime.NewSchemeBuilder(corev1.AddToScheme, sourcev1.AddToScheme, kustomizev1.AddToScheme, v1alpha1.AddToScheme)
	w.check(groups.AddToScheme(scheme))
	h := host{url: server.URL, elected: make(chan struct{})}
	h.client = fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&v1alpha1.SourceTransform{}, &sourcev1.ExternalArtifact{}).
		WithIndex(&sourcev1.HelmChart{}, ownerLabel, ownerOfChart).
		WithInterceptorFuncs(interceptor.Funcs{Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			o.SetUID(uuid.NewUUID())
			return c.Create(ctx, o, options...)
		}}).Build()
	close(h.elected)
	w.check(w.connect(t.Context(), h))
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func keyIn(name string) client.ObjectKey { return client.ObjectKey{Namespace: namespace, Name: name} }

// put creates or changes an object by some fields in YAML.
func (w *world) put(object client.Object, name, fields string) {
	w.Helper()
	w.check(client.IgnoreNotFound(w.client.Get(w.Context(), keyIn(name), object)))
	object.SetNamespace(namespace)
	object.SetName(name)
	object.SetGeneration(object.GetGeneration() + 1)
	w.check(yaml.UnmarshalStrict([]byte("{"+fields+"}"), object))
	if object.GetUID() == "" {
		w.check(w.client.Create(w.Context(), object))
	} else {
		w.check(w.client.Update(w.Context(), object))
	}
}

// putSpec takes the entries of a SourceTransform's spec beside its source, which is named git.
func (w *world) putSpec(name, entries string) {
	w.Helper()
	w.put(&v1alpha1.SourceTransform{}, name, "spec: {sourceRef: {kind: GitRepository, name: git}, "+entries+"}")
}

// push gives a GitRepository a new artifact.
func (w *world) push(name, revision string, files map[string]string) {
	w.Helper()
	var list []outdir.File
	for name, text := range files {
		list = append(list, outdir.File{Name: name, Data: []byte(text)})
	}
	stored, err := w.upstream.Put(artifact.Owner{Namespace: namespace, Name: name, UID: "1"}, list)
	w.check(err)
	w.put(&sourcev1.GitRepository{}, name, fmt.Sprintf("status: {artifact: {url: %q, digest: %q, revision: %s}}", w.url+"/"+stored.Path, stored.Digest, revision))
}

func configMap(name, value string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  value: %s\n", name, value)
}

func (w *world) object(name string) *v1alpha1.SourceTransform {
	w.Helper()
	object := &v1alpha1.SourceTransform{}
	w.check(w.client.Get(w.Context(), keyIn(name), object))
	return object
}

func (w *world) reconcile(name string) {
	_, _ = w.Reconcile(w.Context(), reconcile.Request{NamespacedName: keyIn(name)}) // The status has the error.
}

func (w *world) ready(name string) string {
	w.Helper()
	if ready := conditions.Get(w.object(name), meta.ReadyCondition); ready != nil {
		return fmt.Sprintf("%s %s: %s", ready.Status, ready.Reason, ready.Message)
	}
	return ""
}

// expect reconciles, and matches the Ready condition.
func (w *world) expect(name, pattern string) {
	w.Helper()
	w.reconcile(name)
	w.match(w.ready(name), "^"+pattern)
}

func (w *world) match(text, pattern string) {
	w.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(text) {
		w.Fatalf("got %s\nwant %s", text, pattern)
	}
}

// published returns the text of all files that Flux would get, or "" without an artifact.
func (w *world) published(name string) (text string) {
	w.Helper()
	external := &sourcev1.ExternalArtifact{}
	w.check(client.IgnoreNotFound(w.client.Get(w.Context(), keyIn(name), external)))
	if external.Status.Artifact == nil || !metav1.IsControlledBy(external, w.object(name)) {
		return ""
	}
	file, err := os.Open(filepath.Join(w.Store.Dir, external.Status.Artifact.Path))
	w.check(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	w.check(err)
	for archive := tar.NewReader(unzipped); ; {
		if _, err := archive.Next(); errors.Is(err, io.EOF) {
			return text
		}
		data, err := io.ReadAll(archive)
		w.check(err)
		text += string(data)
	}
}
