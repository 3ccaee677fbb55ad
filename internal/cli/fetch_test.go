package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/cli"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

const podTemplate = `apiVersion: v1
kind: Pod
metadata: {name: {{ .Release.Name }}}
spec: {containers: [{name: c, image: "ghcr.io/acme/{{ .Chart.Name }}:{{ .Chart.Version | replace "+" "_" | trunc 5 }}"}]}
`

func sourceObject(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: %s, namespace: flux-system}, spec: {%s}}\n", kind, name, spec)
}

func releaseObject(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: flux-system}, spec: {%s}}\n", name, spec)
}

func kustomizationObject(name, kind, source string) string {
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system},"+
		" spec: {path: app, sourceRef: {kind: %s, name: %s}}}\n", name, kind, source)
}

func runWith(t *testing.T, environ []string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, messages strings.Builder
	code = (&cli.App{Stdout: &out, Stderr: &messages, Environ: environ}).Run(t.Context(), args)
	return out.String(), messages.String(), code
}

func TestEveryKindOfSourceIsFetched(t *testing.T) {
	testkit.Tool(t, "git")
	login := servers.Options{User: "user", Password: "hunter2-pass"}
	helm, registry, git := servers.NewHelm(t, login), servers.NewRegistry(t, login), servers.NewGit(t, login)
	chart := func(name, version string) []byte {
		return servers.Chart(t, name, version, map[string]string{"templates/pod.yaml": podTemplate})
	}
	namespace := func(name string) string { return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n" }
	helm.Add("indexed", "1.0.0", chart("indexed", "1.0.0"))
	helm.Add("indexed", "1.2.0", chart("indexed", "1.2.0"))
	helm.Add("needed", "3.0.0", chart("needed", "3.0.0"))
	registry.PushChart("charts/pushed:2.0.0", chart("pushed", "2.0.0"))
	registry.PushArtifact("fleet:v1", servers.Layer{
		MediaType: "application/vnd.cncf.flux.content.v1.tar+gzip", Content: servers.Archive(t, map[string]string{"app/ns.yaml": namespace("from-oci")}),
	})
	repository := git.Create("acme/platform")
	repository.Commit(map[string]string{
		"app/ns.yaml": namespace("from-git"), "base/kustomization.yaml": "resources: [ns.yaml]\n", "base/ns.yaml": namespace("from-base"),
		"chart/Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: outer, version: 1.0.0, dependencies: [{name: needed, version: 3.x, repository: %q}]}\n", helm.URL),
	})
	oci := `insecure: true, url: "oci://` + registry.Host
	root := testkit.WriteTree(t, "-- cluster/all.yaml --\n"+
		sourceObject("HelmRepository", "index", `url: "`+helm.URL+`"`)+sourceObject("HelmRepository", "oci", `type: oci, `+oci+`/charts"`)+
		sourceObject("OCIRepository", "pushed", oci+`/charts/pushed", ref: {semver: 2.x}`)+sourceObject("OCIRepository", "fleet", oci+`/fleet", ref: {tag: v1}`)+
		sourceObject("GitRepository", "platform", `url: "`+repository.URL+`", ref: {branch: main}`)+
		sourceObject("HelmChart", "exact", "chart: indexed, version: 1.0.0, sourceRef: {kind: HelmRepository, name: index}")+
		releaseObject("range", "chart: {spec: {chart: indexed, version: 1.x, sourceRef: {kind: HelmRepository, name: index}}}")+
		releaseObject("by-chart", "chartRef: {kind: HelmChart, name: exact}")+releaseObject("by-ref", "chartRef: {kind: OCIRepository, name: pushed}")+
		releaseObject("from-oci", "chart: {spec: {chart: pushed, version: 2.0.0, sourceRef: {kind: HelmRepository, name: oci}}}")+
		releaseObject("from-git", "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: platform}}}")+
		kustomizationObject("own", "GitRepository", "flux-system")+kustomizationObject("git", "GitRepository", "platform")+kustomizationObject("oci", "OCIRepository", "fleet")+
		"-- app/kustomization.yaml --\nresources: [\""+repository.URL+"//base?ref=main\"]\n")
	t.Chdir(root)
	cache, environ := t.TempDir(), append(servers.GitEnviron(), helm.Login(), git.Login(), servers.DockerLogin(t, registry))
	args := []string{"build", "--recursive", "cluster", "--charts", "--registry", "m.test", "--cache-dir", cache, "-o", "out"}

	if _, stderr, _ := runWith(t, environ, args...); len(helm.TakeRequests())+len(registry.TakeRequests())+len(git.TakeRequests()) > 0 {
		t.Errorf("a server was asked without --fetch:\n%s", stderr)
	}
	args = append(args, "--fetch", "--strict-coverage")
	stdout, stderr, code := runWith(t, environ, append(args, "--explain")...)
	if code != 0 || !strings.HasSuffix(stderr, "3 Kustomizations built, 0 not followed, 0 failed; 5 HelmReleases rendered, 0 not followed, 0 failed\n") {
		t.Fatalf("exit %d:\n%s", code, stderr)
	}
	output := fmt.Sprint(testkit.ReadTree(t, "out"))
	for _, want := range []string{"m.test/acme/indexed:1.2.0", "m.test/acme/indexed:1.0.0", "m.test/acme/pushed:2.0.0", "m.test/acme/needed:3.0.0", "name: from-base", "name: from-git\n", "name: from-oci\n"} {
		if !strings.Contains(stdout+output, want) {
			t.Errorf("no %s in:\n%s%s", want, stdout, output)
		}
	}
	if strings.Contains(fmt.Sprint(testkit.ReadTree(t, cache)), login.Password) {
		t.Error("the cache holds the password")
	}

	_, stderr, code = runWith(t, servers.GitEnviron(), append(args, "--cache-dir", t.TempDir())...)
	if code != 1 || !regexp.MustCompile(`cluster/all.yaml:\d+:\d+: cannot fetch the chart for HelmRelease flux-system/range`).MatchString(stderr) {
		t.Errorf("without credentials: exit %d:\n%s", code, stderr)
	}
	if fmt.Sprint(testkit.ReadTree(t, "out")) != output {
		t.Error("a failed fetch has changed the output")
	}
}

func TestFluxsExampleRepositoryIsSeenWhole(t *testing.T) {
	t.Chdir(testkit.Folder(t, "FLUX_TRANSFORM_CLUSTERS", "flux-example"))
	for _, cluster := range []string{"production", "staging"} {
		for _, command := range []string{"lint", "build"} {
			stdout, stderr, code := run("", command, "--recursive", "clusters/"+cluster)
			if code != 0 || strings.Contains(stderr, "warning") || !strings.HasSuffix(stderr, "3 Kustomizations built, 0 not followed, 0 failed\n") {
				t.Errorf("%s %s: exit %d:\n%s", command, cluster, code, stderr)
			}
			if command == "build" && strings.Contains(stdout, "podinfo.staging") != (cluster == "staging") {
				t.Errorf("%s has the other cluster's objects, or not its own", cluster)
			}
		}
	}
}
