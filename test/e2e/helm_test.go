//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

const mirror = "mirror.example.com"

// webChart returns version N.0.0 of the chart web. Each of its images has the tag N, and needs another way to be moved: a value
// with a repository, one with a tag, a fixed name, a name that is new in N, a hook, and with the value helper an argument.
func webChart(n int) map[string]string {
	const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: '{{ .Release.Name }}%s', annotations: {%s}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
`
	files := map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: web, version: @.0.0, appVersion: '@'}",
		"values.yaml":        "{image: {repository: ghcr.io/acme/web}, proxy: 'ghcr.io/acme/proxy:@'}",
		"values.schema.json": `{"properties": {"id": {"type": "string"}}}`,
		"templates/web.yaml": fmt.Sprintf(workload, "", "") + `
        - {name: wait, image: "ghcr.io/acme/wait:@"}
        - {name: new, image: "ghcr.io/acme/new-in-@:@"}
        - {name: proxy, image: "{{ .Values.proxy }}"}
        - name: web
          image: {{ .Values.image.repository }}:{{ .Chart.AppVersion }}
          {{- if .Values.helper }}
          args: ["--helper-image=ghcr.io/acme/helper:@"]
          {{- end }}
          {{- if not (.Capabilities.APIVersions.Has "source.toolkit.fluxcd.io/v1/HelmChart") }}{{ fail "there is no Flux" }}{{ end }}
`,
		// Unlike a Job, this hook needs no kubelet.
		"templates/hook.yaml": fmt.Sprintf(workload, "-hook", "helm.sh/hook: 'pre-install,pre-upgrade'") + `
        - {name: migrate, image: "ghcr.io/acme/migrate:@"}
`,
	}
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, "@", strconv.Itoa(n))
	}
	return files
}

// chartServers are a Helm repository and a registry with the same charts.
type chartServers struct {
	*world
	index    *servers.Helm
	registry *servers.Registry
}

// serveCharts starts with some versions of webChart.
func (w *world) serveCharts(versions ...int) *chartServers {
	c := &chartServers{w, servers.NewHelm(w, servers.Options{}), servers.NewRegistry(w, servers.Options{})}
	for _, n := range versions {
		c.publish(n, webChart(n))
	}
	return c
}

func (c *chartServers) publish(n int, files map[string]string) {
	version := fmt.Sprint(n, ".0.0")
	archive := servers.Chart(c, "web", version, files)
	c.index.Add("web", version, archive)
	c.registry.PushChart("web:"+version, archive)
	// The server tells a changed index by its time, in whole seconds.
	later := time.Now().Add(time.Duration(n) * time.Minute)
	check(c, os.Chtimes(filepath.Join(c.index.Dir, "index.yaml"), later, later))
}

// manifest writes an object of the test's namespace, with the entries of its spec in flow style.
func (w *world) manifest(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s}}\n", apiVersions[kind], kind, name, w.namespace, spec)
}

// helmRepository is named charts.
func (c *chartServers) helmRepository(more string) string {
	return c.manifest("HelmRepository", "charts", "interval: 1h, url: '"+c.index.URL+"', "+more)
}

func (c *chartServers) ociSpec(ref string) string {
	return "interval: 1h, insecure: true, url: 'oci://" + c.registry.Host + "/web', ref: {" + ref + "}"
}

func (c *chartServers) ociRepository(name, ref string) string {
	return c.manifest("OCIRepository", name, c.ociSpec(ref))
}

// release takes the entries of its spec. Helm keeps all its revisions, and waits for no pod.
func (w *world) release(name string, spec ...string) string {
	return w.manifest("HelmRelease", name,
		"interval: 1h, maxHistory: 0, install: {disableWait: true}, upgrade: {disableWait: true}, uninstall: {disableWait: true}, "+strings.Join(spec, ", "))
}

// needsPatch switches on the image that only a patch moves.
const needsPatch = "values: {helper: true}"

func fromRepository(version string) string {
	return "chart: {spec: {chart: web, version: '" + version + "', sourceRef: {kind: HelmRepository, name: charts}}}"
}

func fromOCI(name string) string { return "chartRef: {kind: OCIRepository, name: " + name + "}" }

func fromGit(strategy string) string {
	return "chart: {spec: {chart: ./chart, reconcileStrategy: " + strategy + ", sourceRef: {kind: GitRepository, name: source}}}"
}

// withCharts is the SourceTransform apps, which mirrors the charts in the folder of that name.
func withCharts(spec string) string {
	return sourceTransform("apps", "build: {path: apps}, charts: true, images: {registry: "+mirror+"}, "+spec)
}

const releasesWaiting = `{range .status.conditions[?(@.type=="ReleasesWaiting")]}{.reason}: {.message}{end}`

// revision is what Helm has recorded of one install or upgrade.
type revision struct {
	Version  int
	Manifest string
	Hooks    []struct{ Manifest string }
	Chart    struct{ Metadata struct{ AppVersion string } }
}

func (r revision) text() string {
	documents := []string{r.Manifest}
	for _, hook := range r.Hooks {
		documents = append(documents, hook.Manifest)
	}
	return strings.Join(documents, "\n---\n")
}

var acmeImage = regexp.MustCompile(`([\w.]+)/acme/[\w-]+:(\w+)`)

// String gives the number of the chart, with "origin" if an image is not mirrored, and "wrong" if one has another chart's tag.
func (r revision) String() string {
	text, images := r.Chart.Metadata.AppVersion, acmeImage.FindAllStringSubmatch(r.text(), -1)
	if len(images) == 0 || slices.ContainsFunc(images, func(match []string) bool { return match[1] != mirror }) {
		text += "-origin"
	}
	if slices.ContainsFunc(images, func(match []string) bool { return match[2] != r.Chart.Metadata.AppVersion }) {
		text += "-wrong"
	}
	return text
}

// history returns all that Helm has ever applied for a release.
func (w *world) history(name string) (revisions []revision) {
	w.Helper()
	var secrets corev1.SecretList
	check(w, admin.List(context.Background(), &secrets, client.InNamespace(w.namespace), client.MatchingLabels{"owner": "helm", "name": name}))
	for _, secret := range secrets.Items {
		text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
		check(w, err)
		var r revision
		check(w, json.NewDecoder(text).Decode(&r))
		revisions = append(revisions, r)
	}
	slices.SortFunc(revisions, func(a, b revision) int { return a.Version - b.Version })
	return revisions
}

// expectHistory waits until each release is ready, with revisions that match a pattern. None may ever have failed.
func (w *world) expectHistory(pattern string, releases ...string) {
	w.Helper()
	for _, name := range releases {
		eventually(w, func() error {
			id := "HelmRelease/" + name
			generation, _ := w.read(id, "{.metadata.generation}")
			state, _ := w.read(id, "{.status.observedGeneration} "+ready)
			history := strings.Trim(fmt.Sprint(w.history(name)), "[]")
			if !strings.HasPrefix(state, generation+" True") || !regexp.MustCompile("^(?:"+pattern+")$").MatchString(history) {
				return fmt.Errorf("%s has run %q and is at %s; want %s", id, history, state, pattern)
			}
			return nil
		})
	}
	for _, event := range w.list("Event") {
		if reason := event.Object["reason"]; reason == "InstallFailed" || reason == "UpgradeFailed" {
			w.Fatalf("a release has failed: %v", event.Object["message"])
		}
	}
}

// expectNames waits until the names of the objects of a kind match a pattern.
func (w *world) expectNames(kind, pattern string) {
	w.Helper()
	eventually(w, func() error {
		var names []string
		for _, object := range w.list(kind) {
			names = append(names, object.GetName())
		}
		if !regexp.MustCompile("^(?:" + pattern + ")$").MatchString(strings.Join(names, " ")) {
			return fmt.Errorf("the objects of the kind %s are %q, want %s", kind, names, pattern)
		}
		return nil
	})
}
