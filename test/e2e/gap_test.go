//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

// trustTestServers writes the one certificate of httptest's servers, and returns the entry of the environment that names it.
func trustTestServers(t tester) string {
	s := httptest.NewTLSServer(http.NotFoundHandler())
	defer s.Close()
	file, err := os.CreateTemp(scratch, "authority")
	check(t, err)
	defer file.Close()
	check(t, pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
	return "SSL_CERT_FILE=" + file.Name()
}

// privateRegistry wants TLS and a login. The Secret mirror has that.
func (w *world) privateRegistry() *servers.Registry {
	registry := servers.NewRegistry(w, servers.Options{User: "robot", Password: password})
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registry.Host}))
	w.Cleanup(front.Close)
	registry.Host = front.Listener.Addr().String()
	login := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry.Host, base64.StdEncoding.EncodeToString([]byte("robot:"+password)))
	w.apply("{kind: Secret, metadata: {name: mirror}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '" + login + "'}}")
	return registry
}

// The config file and the commands are those of the manual's page.
func TestAClusterRunsBehindAnAirGap(t *testing.T) {
	w := newWorld(t)
	c, private := w.serveCharts(), w.privateRegistry()
	page := strings.ReplaceAll(testkit.ReadTree(t, "../../docs")["private-registry.md"], "registry.example.com", private.Host)
	config := regexp.MustCompile("(?s)# .flux-transform.yaml\n(.*?)```").FindStringSubmatch(page)
	commands := regexp.MustCompile("(?m)^flux-transform (.*)$").FindAllStringSubmatch(page, -1)
	if config == nil || len(commands) != 3 {
		t.Fatalf("the page has the config %q and the commands %q", config, commands)
	}

	files := webChart(1)
	for name, text := range files {
		files[name] = strings.NewReplacer("ghcr.io", c.registry.Host, `{{ fail "there is no Flux" }}`, "").Replace(text)
	}
	c.registry.PushChart("web:1.0.0", servers.Chart(t, "web", "1.0.0", files))
	// An index finds this for 1.0.0, and a registry would not.
	files["Chart.yaml"] = strings.Replace(files["Chart.yaml"], "1.0.0", "v1.0.0", 1)
	c.index.Add("web", "v1.0.0", servers.Chart(t, "web", "v1.0.0", files))
	for _, name := range []string{"web", "proxy", "wait", "new-in-1", "migrate", "helper", "plain"} {
		c.registry.PushImage("acme/"+name+":1", name)
	}
	r := w.repository(map[string]string{
		".flux-transform.yaml":    config[1],
		"clusters/prod/apps.yaml": w.manifest("Kustomization", "apps", "interval: 1h, retryInterval: 1s, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: source}"),
		"apps/releases.yaml":      c.exactVersions(1, needsPatch),
		"apps/plain.yaml": w.manifest("Deployment", "plain", "replicas: 0, selector: {matchLabels: {app: plain}}, "+
			"template: {metadata: {labels: {app: plain}}, spec: {containers: [{name: plain, image: '"+c.registry.Host+"/acme/plain:1'}]}}"),
	})
	checkout := filepath.Join(t.TempDir(), "checkout")
	run(w, "", "git", "clone", "--quiet", r.dir, checkout)
	// Each command has an empty cache.
	command := func(n int, environ ...string) {
		run(w, checkout, slices.Concat([]string{"env", "XDG_CACHE_HOME=" + t.TempDir()}, environ, []string{inScratch("flux-transform")}, strings.Fields(commands[n][1]))...)
	}

	command(0)
	c.index.Stop()
	c.registry.Stop()
	inside := []string{servers.DockerLogin(t, private), trustTestServers(w)}
	command(1, inside...)
	command(2, inside...)

	w.expect("GitRepository/source", ready, "True .*")
	run(w, r.dir, "git", "switch", "--quiet", "--orphan", "rendered")
	r.save(testkit.ReadTree(t, filepath.Join(checkout, "../rendered")))
	w.apply(w.manifest("GitRepository", "rendered", "interval: 1h, ref: {branch: rendered}, url: '"+w.get("GitRepository/source", "{.spec.url}")+"'") +
		w.manifest("Kustomization", "top", "interval: 1h, retryInterval: 1s, prune: true, sourceRef: {kind: GitRepository, name: rendered}"))
	for _, name := range exactReleases {
		w.expect("HelmRelease/"+name, ready, "True InstallSucceeded.*")
	}
	w.expectNames("Deployment", "inline inline-hook oci oci-hook plain repository repository-hook")

	var deployments appsv1.DeploymentList
	check(w, admin.List(context.Background(), &deployments, client.InNamespace(w.namespace)))
	for _, deployment := range deployments.Items {
		pod := deployment.Spec.Template.Spec
		if !slices.Equal(pod.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "mirror"}}) {
			t.Errorf("%s has the pull secrets %v", deployment.Name, pod.ImagePullSecrets)
		}
		for _, container := range pod.Containers {
			for _, image := range append(container.Args, container.Image) {
				if path, isMirrored := strings.CutPrefix(strings.TrimPrefix(image, "--helper-image="), private.Host+"/"); !isMirrored || private.Digest(path) == "" {
					t.Errorf("%s pulls %s, which is not in the mirror", deployment.Name, image)
				}
			}
		}
	}
}
