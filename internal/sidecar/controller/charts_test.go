package controller

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/internal/output/outdir"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
)

// withCharts has an object, apps, that renders charts, and an API server that tells its version.
func withCharts(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	for path, answer := range map[string]string{"version": `{"gitVersion": "v1.33.7"}`, "api": "{}", "apis": "{}"} {
		w.check(os.WriteFile(filepath.Join(w.upstream.Dir, path), []byte(answer), 0o600))
	}
	w.putSpec("apps", `build: {}, charts: true, substitute: {id: "12"}, images: {registry: example.com}`)
	return w
}

func release(spec string) string {
	return "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: tenant}\nspec:\n  values:\n    id: ${id}\n  " + spec + "\n"
}

func sourceObject(kind, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: charts, namespace: tenant}, spec: {%s}}\n", kind, spec)
}

// fetched does source-controller's part: the source gets a chart whose image has the given name.
func (w *world) fetched(object client.Object, name, image string) {
	w.Helper()
	stored, err := w.upstream.Put(artifact.Owner{Namespace: namespace, Name: name, UID: "1"}, []outdir.File{
		{Name: "web/Chart.yaml", Data: []byte("{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: ~1.33.0}")},
		{Name: "web/values.yaml", Data: []byte("image: {repository: ghcr.io/acme/" + image + "}")},
		{Name: "web/values.schema.json", Data: []byte(`{"properties": {"id": {"type": "string"}}}`)},
		{Name: "web/templates/pod.yaml", Data: []byte(`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: c, image: "{{ .Values.image.repository }}:1"}]}}`)},
	})
	w.check(err)
	w.check(w.client.Get(w.Context(), keyIn(name), object))
	w.put(object, name, fmt.Sprintf("status: {artifact: {url: %q, digest: %q}, conditions: [{type: ArtifactInStorage, status: 'True', observedGeneration: %d}]}",
		w.url+"/"+stored.Path, stored.Digest, object.GetGeneration()+1))
}

func (w *world) onlyChart() *sourcev1.HelmChart {
	w.Helper()
	var list sourcev1.HelmChartList
	w.check(w.client.List(w.Context(), &list))
	if len(list.Items) != 1 {
		w.Fatalf("there are %d HelmCharts", len(list.Items))
	}
	return &list.Items[0]
}

func (w *world) lacks(text, part string) {
	w.Helper()
	if strings.Contains(text, part) {
		w.Fatalf("%q is in %s", part, text)
	}
}

func TestAReleaseWaitsForTheChartOfItsVersion(t *testing.T) {
	w := withCharts(t)
	push := func(version string) {
		w.push("git", "v"+version, map[string]string{"all.yaml": sourceObject("HelmRepository", "type: oci, url: 'oci://a.invalid'") +
			release("chart: {spec: {chart: web, version: "+version+", sourceRef: {kind: HelmRepository, name: charts}}}")})
	}
	push("1.0.0")
	w.expect("apps", "False WaitingForValue: the rest is published.*HelmRepository/tenant/charts does not exist yet")
	w.match(w.published("apps"), "kind: HelmRepository")
	w.lacks(w.published("apps"), "HelmRelease")

	w.put(&sourcev1.HelmRepository{}, "charts", "spec: {type: oci, url: 'oci://a.invalid'}")
	w.expect("apps", "False WaitingForValue: .*has yet to fetch HelmChart")
	w.fetched(&sourcev1.HelmChart{}, w.onlyChart().Name, "one")
	w.expect("apps", "True")
	w.match(w.published("apps"), `id: "12".*example.com/acme/one`)

	push("2.0.0")
	w.expect("apps", "False WaitingForValue: nothing new is published")
	w.match(w.published("apps"), `version: 1.0.0.*example.com/acme/one`)
	w.match(w.onlyChart().Spec.Version, "2.0.0")
	w.fetched(&sourcev1.HelmChart{}, w.onlyChart().Name, "two")
	w.expect("apps", "True")
	w.match(w.published("apps"), `version: 2.0.0.*example.com/acme/two`)

	w.check(w.client.Delete(w.Context(), w.object("apps")))
	name := w.onlyChart().Name
	w.reconcile("apps")
	if w.client.Get(w.Context(), keyIn(name), &sourcev1.HelmChart{}) == nil {
		t.Error("the HelmChart outlives its object")
	}
}

func TestAnAppliedReleaseIsSuspendedWhileItsSourceChanges(t *testing.T) {
	w := withCharts(t)
	for i, tag := range []string{"1.0.0", "2.0.0"} {
		spec := "url: 'oci://a.invalid/web', ref: {tag: " + tag + "}"
		w.push("git", "v"+tag, map[string]string{"all.yaml": sourceObject("OCIRepository", spec) + release("chartRef: {kind: OCIRepository, name: charts}")})
		w.expect("apps", "False WaitingForValue: the rest is published")
		w.match(w.published("apps"), "tag: "+tag)
		w.lacks(w.published("apps"), "example.com")
		if isSuspended := strings.Contains(w.published("apps"), "suspend: true\n"); isSuspended != (i > 0) {
			t.Fatalf("at %s: %s", tag, w.published("apps"))
		}
		w.put(&sourcev1.OCIRepository{}, "charts", "spec: {"+spec+"}")
		w.expect("apps", "False WaitingForValue: .*has yet to fetch OCIRepository")
		w.fetched(&sourcev1.OCIRepository{}, "charts", "v"+tag)
		w.expect("apps", "True")
		w.match(w.published("apps"), "example.com/acme/v"+tag)
		w.lacks(w.published("apps"), "suspend")
	}
}

func TestAReleaseGetsOnlyWhatIsItsOwners(t *testing.T) {
	w := withCharts(t)
	w.put(&sourcev1.OCIRepository{}, "charts", "")
	w.fetched(&sourcev1.OCIRepository{}, "charts", "default")
	push := func(text string) { w.push("git", "one", map[string]string{"all.yaml": text}) }
	withValues := func(kind string) string {
		return release("chartRef: {kind: OCIRepository, name: charts, namespace: tenant}\n  valuesFrom: [{kind: " + kind + ", name: values}]")
	}
	push(withValues("ConfigMap"))
	for _, name := range []string{"first", "second"} {
		w.put(&corev1.ConfigMap{}, "values", "data: {values.yaml: 'image: {repository: ghcr.io/acme/"+name+"}'}")
		w.expect("apps", "True")
		w.match(w.published("apps"), "example.com/acme/"+name)
	}

	w.check(w.client.Create(w.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "values"}, Data: map[string][]byte{"values.yaml": []byte("image: {repository: ghcr.io/acme/hidden}")},
	}))
	w.check(w.client.Create(w.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "values"}, Data: map[string]string{"values.yaml": "image: {repository: ghcr.io/acme/hidden}"},
	}))
	for _, text := range []string{withValues("Secret"), strings.Replace(withValues("ConfigMap"), "namespace: tenant", "namespace: other", 1)} {
		push(text)
		w.expect("apps", "True")
		w.lacks(w.published("apps"), "hidden")
		w.match(w.object("apps").Status.Diagnostics[0].Message, "these values are not at hand")
	}

	push(release("chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts, namespace: other}}}"))
	w.expect("apps", "False AccessDenied: .*HelmRepository/other/charts is in another namespace")
}
