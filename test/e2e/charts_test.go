//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// No helm-controller runs, so its kind needs no schema.
const releaseCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
spec:
  group: helm.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: HelmRelease, plural: helmreleases}
  versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// webChart has an image whose name tells the chart's version. It renders only in a cluster with Flux.
func webChart(version string) map[string]string {
	return map[string]string{
		"web/Chart.yaml":         "{apiVersion: v2, name: web, version: " + version + "}",
		"web/values.yaml":        "image: {repository: ghcr.io/acme/web-" + version + "}",
		"web/values.schema.json": `{"properties": {"id": {"type": "string"}}}`,
		"web/templates/pod.yaml": `{{ if not (.Capabilities.APIVersions.Has "source.toolkit.fluxcd.io/v1/HelmChart") }}{{ fail "no Flux" }}{{ end }}` +
			"\napiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: c, image: '{{ .Values.image.repository }}:1'}]}\n",
	}
}

func TestReleasesArriveRewritten(t *testing.T) {
	w := newWorld(t)
	w.apply(releaseCRD)
	dir, versions := t.TempDir(), []string{"1.0.0", "2.0.0"}
	index, oci := httptest.NewServer(http.FileServer(http.Dir(dir))), httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(index.Close)
	t.Cleanup(oci.Close)
	ociURL := strings.Replace(oci.URL, "http", "oci", 1)
	for _, version := range versions {
		var tree strings.Builder
		for name, text := range webChart(version) {
			fmt.Fprintf(&tree, "-- %s --\n%s\n", name, text)
		}
		run(w, dir, tool("helm"), "package", filepath.Join(testkit.WriteTree(t, tree.String()), "web"))
		run(w, dir, tool("helm"), "push", "--plain-http", "web-"+version+".tgz", ociURL)
	}
	run(w, dir, tool("helm"), "repo", "index", ".")

	files := func(version string) map[string]string {
		source := "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: charts}, spec: {interval: 1h, %s}}\n"
		documents := []string{
			fmt.Sprintf(source, "HelmRepository", "url: '"+index.URL+"'"),
			fmt.Sprintf(source, "OCIRepository", "url: '"+ociURL+"/web', insecure: true, ref: {tag: "+version+"}"),
			fmt.Sprintf(source, "HelmChart", "chart: web, version: "+version+", sourceRef: {kind: HelmRepository, name: charts}"),
		}
		for name, chart := range map[string]string{
			"template": "chart: {spec: {chart: web, version: " + version + ", sourceRef: {kind: HelmRepository, name: charts}}}",
			"git":      "chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: source}}}",
			"oci":      "chartRef: {kind: OCIRepository, name: charts}",
			"chart":    "chartRef: {kind: HelmChart, name: charts}",
		} {
			documents = append(documents, "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: "+name+"}\nspec:\n  "+chart+"\n  values:\n    id: ${id}\n")
		}
		all := webChart(version)
		all["apps/all.yaml"] = strings.Join(documents, "")
		return all
	}
	s, r := w.startSidecar(), w.repository(files(versions[0]))
	w.apply(sourceTransform("apps", `build: {path: apps, targetNamespace: `+w.namespace+`}, charts: true, substitute: {id: "12"}, images: {registry: example.com}`) + consumer("apps", ""))
	uids := map[string]string{}
	for _, version := range versions {
		revision := r.push(files(version))
		w.expect("SourceTransform/apps", ready, "True Succeeded: published revision "+revision+".*")
		for _, name := range []string{"template", "git", "oci", "chart"} {
			id := "HelmRelease/" + name
			w.expect(id, "{.spec.suspend}{.spec.values}", `\{"id":"12","image":\{"repository":"example.com/acme/web-`+version+`"\}\}`)
			if uid := w.get(id, "{.metadata.uid}"); uids[name] != "" && uids[name] != uid {
				t.Errorf("%s was recreated", id)
			} else {
				uids[name] = uid
			}
		}
	}

	// The same bytes come back without any state of the process.
	artifact := w.get("ExternalArtifact/apps", "{.status.artifact.revision}")
	s.crash()
	s.start()
	w.reconcile("SourceTransform/apps")
	w.expect("SourceTransform/apps", ready, "True Succeeded: published revision "+artifact)

	w.delete("SourceTransform/apps")
	eventually(w, func() error {
		if charts := w.list("HelmChart"); len(charts) != 1 {
			return fmt.Errorf("there are %d HelmCharts, and only one is the user's", len(charts))
		}
		return nil
	})
}
