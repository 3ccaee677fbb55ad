//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var apiVersions = map[string]string{
	"SourceTransform": "flux-transform.dev/v1alpha1", "Kustomization": "kustomize.toolkit.fluxcd.io/v1",
	"GitRepository": "source.toolkit.fluxcd.io/v1", "ExternalArtifact": "source.toolkit.fluxcd.io/v1",
	"OCIRepository": "source.toolkit.fluxcd.io/v1", "Bucket": "source.toolkit.fluxcd.io/v1",
	"ConfigMap": "v1", "Secret": "v1", "ServiceAccount": "v1", "RoleBinding": "rbac.authorization.k8s.io/v1", "Event": "v1", "Deployment": "apps/v1", "Role": "rbac.authorization.k8s.io/v1",
	"MemcacheInstance": "memcache.cnrm.cloud.google.com/v1beta1", "DNSRecordSet": "dns.cnrm.cloud.google.com/v1beta1",
	"HelmRepository": "source.toolkit.fluxcd.io/v1", "HelmChart": "source.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2",
	"Widget": "e2e.example.com/v1",
}

func decode(t tester, stream string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(stream)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects
		} else if check(t, err); object.Object != nil {
			objects = append(objects, object)
		}
	}
}

// tryToApply labels each SourceTransform for the sidecar of its namespace.
func tryToApply(t tester, namespace, stream string, options ...client.ApplyOption) error {
	t.Helper()
	for _, object := range decode(t, stream) {
		if object.GetAPIVersion() == "" {
			object.SetAPIVersion(apiVersions[object.GetKind()])
		}
		if object.GetNamespace() == "" {
			object.SetNamespace(namespace)
		}
		if object.GetKind() == "SourceTransform" {
			object.SetLabels(map[string]string{"test": namespace})
		}
		err := admin.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(object),
			append(options, client.FieldOwner("e2e"), client.ForceOwnership)...)
		if err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func apply(t tester, namespace, stream string) {
	t.Helper()
	check(t, tryToApply(t, namespace, stream))
}

func (w *world) apply(stream string) {
	w.Helper()
	apply(w, w.namespace, stream)
}

// object takes Kind/name.
func (w *world) object(id string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(id, "/")
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersions[kind])
	object.SetKind(kind)
	object.SetNamespace(w.namespace)
	object.SetName(name)
	return object
}

func (w *world) read(id, template string) (string, error) {
	object, path := w.object(id), jsonpath.New("").AllowMissingKeys(true)
	if err := errors.Join(path.Parse(template), admin.Get(context.Background(), client.ObjectKeyFromObject(object), object)); err != nil {
		return "", err
	}
	var text strings.Builder
	err := path.Execute(&text, object.Object)
	return text.String(), err
}

// get fills a template, as kubectl's -o jsonpath does.
func (w *world) get(id, template string) string {
	w.Helper()
	text, err := w.read(id, template)
	check(w, err)
	return text
}

// expect waits until a template gives what a regular expression matches in full.
func (w *world) expect(id, template, pattern string) {
	w.Helper()
	eventually(w, func() error {
		text, err := w.read(id, template)
		if err == nil && !regexp.MustCompile(`^(?s:`+pattern+`)$`).MatchString(text) {
			err = fmt.Errorf("%s of %s is %q, want %s", template, id, text, pattern)
		}
		return err
	})
}

const ready = `{range .status.conditions[?(@.type=="Ready")]}{.status} {.reason}: {.message}{end}`

func (w *world) exists(id string) bool {
	w.Helper()
	_, err := w.read(id, "")
	if !apierrors.IsNotFound(err) {
		check(w, err)
	}
	return err == nil
}

func (w *world) patch(id, change string) {
	w.Helper()
	check(w, admin.Patch(context.Background(), w.object(id), client.RawPatch(types.MergePatchType, toJSON(w, change))))
}

func (w *world) patchStatus(id, status string) {
	w.Helper()
	check(w, admin.Status().Patch(context.Background(), w.object(id), client.RawPatch(types.MergePatchType, toJSON(w, "status: "+status))))
}

func toJSON(t tester, text string) []byte {
	t.Helper()
	data, err := yaml.ToJSON([]byte("---\n" + text))
	check(t, err)
	return data
}

func (w *world) delete(id string) {
	w.Helper()
	check(w, admin.Delete(context.Background(), w.object(id)))
}

// reconcile does what `flux reconcile` and a webhook do, and waits for the answer.
func (w *world) reconcile(id string) {
	w.Helper()
	request := fmt.Sprint("at-", time.Now().UnixNano())
	w.patch(id, "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: "+request+"}}")
	w.expect(id, "{.status.lastHandledReconcileAt}", request)
}

func (w *world) list(kind string, options ...client.ListOption) []unstructured.Unstructured {
	w.Helper()
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(w.object(kind).GroupVersionKind())
	check(w, admin.List(context.Background(), list, append(options, client.InNamespace(w.namespace))...))
	return list.Items
}
