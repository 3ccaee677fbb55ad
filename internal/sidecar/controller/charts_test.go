package controller

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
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
	revision := "1.0.0"
	if _, isOCI := object.(*sourcev1.OCIRepository); isOCI {
		revision += "@" + stored.Digest
	}
	w.put(object, name, fmt.Sprintf("status: {artifact: {url: %q, digest: %q, revision: %q}, observedGeneration: %d}",
		w.url+"/"+stored.Path, stored.Digest, revision, object.GetGeneration()+1))
}

// expectWaiting reconciles, and matches the reason and the message of the condition ReleasesWaiting.
func (w *world) expectWaiting(pattern string) {
	w.Helper()
	w.expect("apps", "True")
	object := w.object("apps")
	w.match(conditions.GetReason(object, v1alpha1.ReleasesWaitingCondition)+": "+conditions.GetMessage(object, v1alpha1.ReleasesWaitingCondition), "^"+pattern)
	w.match(w.published("apps"), "name: web-waits-for-flux-transform")
}

// expectRewritten reconciles, and matches what is published.
func (w *world) expectRewritten(pattern string) {
	w.Helper()
	w.expect("apps", "True")
	w.match(w.published("apps"), pattern)
	w.lacks(w.published("apps")+fmt.Sprint(w.object("apps").Status.Conditions), "aiting")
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

func (w *world) pushVersion(version string) {
	w.Helper()
	w.push("git", "v"+version, map[string]string{"all.yaml": sourceObject("HelmRepository", "type: oci, url: 'oci://a.invalid'") +
		release("chart: {spec: {chart: web, version: '"+version+"', sourceRef: {kind: HelmRepository, name: charts}}}")})
}

func TestAReleaseWaitsForTheChartOfItsVersion(t *testing.T) {
	w := withCharts(t)
	w.pushVersion("1.0.0")
	w.expectWaiting("WaitingForChart: .*HelmRelease/tenant/web: .*Flux has yet to apply HelmRepository/tenant/charts")
	w.match(w.published("apps"), "kind: HelmRepository")

	w.put(&sourcev1.HelmRepository{}, "charts", "spec: {type: oci, url: 'oci://a.invalid'}")
	w.expectWaiting("WaitingForChart: .*has yet to fetch HelmChart")
	w.fetched(&sourcev1.HelmChart{}, w.onlyChart().Name, "one")
	w.expectRewritten(`id: "12".*example.com/acme/one`)

	w.pushVersion("2.0.0")
	w.expectWaiting("WaitingForChart")
	w.lacks(w.published("apps"), "example.com")
	w.match(w.onlyChart().Spec.Version, "2.0.0")
	w.put(&sourcev1.HelmChart{}, w.onlyChart().Name, "status: {conditions: [{type: Ready, status: 'False', message: no such version, observedGeneration: 1}]}")
	w.expectWaiting("UnusableChart: .*HelmRelease/tenant/web: .*is not ready: no such version")
	w.fetched(&sourcev1.HelmChart{}, w.onlyChart().Name, "two")
	w.expectRewritten(`version: 2.0.0.*example.com/acme/two`)

	w.check(w.client.Delete(w.Context(), w.object("apps")))
	name := w.onlyChart().Name
	w.reconcile("apps")
	if w.client.Get(w.Context(), keyIn(name), &sourcev1.HelmChart{}) == nil {
		t.Error("the HelmChart outlives its object")
	}
}

func TestTheChartOfHelmControllerServesItsVersion(t *testing.T) {
	// Only a range needs a HelmChart of the controller's own, to see it move on.
	for version, wantCharts := range map[string]int{"1.0.0": 1, "1.x": 2} {
		w := withCharts(t)
		w.put(&sourcev1.HelmRepository{}, "charts", "spec: {type: oci, url: 'oci://a.invalid'}")
		w.put(&sourcev1.HelmChart{}, "tenant-web", "spec: {chart: web, version: '"+version+"', sourceRef: {kind: HelmRepository, name: charts}}")
		w.fetched(&sourcev1.HelmChart{}, "tenant-web", "theirs")
		w.pushVersion(version)
		w.expectRewritten(`version: 1.0.0\n.*example.com/acme/theirs`)
		var list sourcev1.HelmChartList
		if w.check(w.client.List(w.Context(), &list)); len(list.Items) != wantCharts {
			t.Errorf("the version %s leads to %d HelmCharts, want %d", version, len(list.Items), wantCharts)
		}
	}
}

func TestAFailedDownloadHoldsUpOnlyItsRelease(t *testing.T) {
	w := withCharts(t)
	source := &sourcev1.OCIRepository{}
	w.put(source, "charts", "")
	w.fetched(source, "charts", "one")
	archive := filepath.Join(w.upstream.Dir, strings.TrimPrefix(source.Status.Artifact.URL, w.url))
	w.check(os.Rename(archive, archive+".lost"))
	w.push("git", "one", map[string]string{"all.yaml": release("chartRef: {kind: OCIRepository, name: charts}")})
	w.expectWaiting("UnusableChart: .*cannot get the chart")
	w.check(os.Rename(archive+".lost", archive))
	w.expectRewritten("example.com/acme/one")
}

func TestAReleaseIsPinnedToACopyOfItsSource(t *testing.T) {
	w := withCharts(t)
	for _, ref := range []string{"tag: 1.0.0", "semver: 1.x"} {
		spec, source := "url: 'oci://a.invalid/web', ref: {"+ref+"}", &sourcev1.OCIRepository{}
		w.push("git", ref[:3], map[string]string{"all.yaml": sourceObject("OCIRepository", spec) + release("chartRef: {kind: OCIRepository, name: charts}")})
		w.expectWaiting("WaitingForChart: .*Flux has yet to apply OCIRepository")
		w.match(w.published("apps"), ref)
		w.put(source, "charts", "spec: {ref: null}")
		w.put(source, "charts", "spec: {"+spec+"}")
		// source-controller sets this condition before it changes the artifact.
		w.put(source, "charts", fmt.Sprintf("status: {conditions: [{type: ArtifactInStorage, status: 'True', observedGeneration: %d}]}", source.Generation+1))
		w.expectWaiting("WaitingForChart: .*has yet to fetch OCIRepository")
		w.fetched(source, "charts", ref[:3])
		w.expectRewritten(`name: web-[0-9a-f]{10}\n.*example.com/acme/` + ref[:3] + `.*name: web-[0-9a-f]{10}\n.*digest: ` + source.Status.Artifact.Digest)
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
		w.match(w.object("apps").Status.Diagnostics[0].Message, "/values does not exist or may not be read, so images that it sets are not seen")
	}

	push(release("chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts, namespace: other}}}"))
	w.expectWaiting("UnusableChart: .*HelmRepository/other/charts is in another namespace")
	w.RuntimeNamespace = namespace
	w.expectWaiting("UnusableChart: .*HelmRepository/other/charts does not exist")
}

func TestStrictImagesHoldUpOnlyTheirRelease(t *testing.T) {
	for _, isRecursive := range []bool{false, true} {
		w := withCharts(t)
		w.putSpec("apps", fmt.Sprintf("build: {}, charts: true, recursive: %t, images: {registry: example.com, strictImages: true}", isRecursive))
		w.put(&sourcev1.OCIRepository{}, "charts", "")
		w.fetched(&sourcev1.OCIRepository{}, "charts", "one")
		w.check(w.client.Create(w.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "values"}, Data: map[string][]byte{"values.yaml": []byte("image: {repository: ghcr.io/acme/hidden}")},
		}))
		w.AllowSecrets = true
		w.push("git", "one", map[string]string{"all.yaml": release("chartRef: {kind: OCIRepository, name: charts}\n  valuesFrom: [{kind: Secret, name: values}]")})
		w.expectWaiting("UnusableChart: .*a secret reference in Pod/web is not mirrored")
	}
}
