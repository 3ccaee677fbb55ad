//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// exactReleases are those of exactVersions.
var exactReleases = []string{"repository", "oci", "inline"}

// exactVersions has a release for each way to name one version.
func (c *chartServers) exactVersions(n int, more string) string {
	version := fmt.Sprint(n, ".0.0")
	return c.helmRepository("") + c.release("repository", fromRepository(version), more) +
		c.ociRepository("oci", "tag: "+version) + c.release("oci", fromOCI("oci"), more) +
		c.release("inline", "chart: {kind: OCIRepository, spec: {"+c.ociSpec("tag: "+version)+"}}", more)
}

func TestEachBumpIsOneUpgrade(t *testing.T) {
	w := newWorld(t)
	c := w.serveCharts(1, 2, 3, 4, 5)
	files := func(n int) map[string]string {
		return map[string]string{"apps/all.yaml": c.exactVersions(n, "driftDetection: {mode: enabled},\n values: {helper: true, id: '${id}'}")}
	}
	s, r := w.startSidecar(), w.repository(files(1))
	w.apply(withCharts(`substitute: {id: "12"}`) + consumer("apps", ""))
	w.expectHistory("1", exactReleases...)
	w.expect("HelmRelease/oci", "{.spec.values.id}", "12")

	w.patch("Deployment/oci", "spec: {template: {spec: {containers: [{name: web, image: drift}]}}}")
	w.reconcile("HelmRelease/oci")
	w.expect("Deployment/oci", `{.spec.template.spec.containers[?(@.name=="web")].image}`, mirror+"/acme/web:1")

	r.push(files(2))
	w.expectHistory("1 2", exactReleases...)

	// A burst of commits may skip a version, and the sidecar loses its disk in the middle.
	r.push(files(3))
	r.push(files(4))
	s.crash()
	s.start()
	r.push(files(5))
	w.expectHistory("1 2( 3)?( 4)? 5", exactReleases...)
	// helm-controller's own HelmChart serves, and old copies are pruned.
	w.expectNames("HelmChart", w.namespace+"-repository")
	w.expectNames("OCIRepository", `inline-\w+ oci oci-\w+ `+w.namespace+"-inline")

	// The same bytes come back without any state of the process.
	w.expect("SourceTransform/apps", releasesWaiting, "")
	artifact := w.get("ExternalArtifact/apps", "{.status.artifact.revision}")
	s.crash()
	s.start()
	w.reconcile("SourceTransform/apps")
	w.expect("SourceTransform/apps", ready, "True Succeeded: published revision "+artifact)
}

func TestAChartTypesWhatItsSchemaLeavesOpen(t *testing.T) {
	w := newWorld(t)
	c, chart, repeating := w.serveCharts(), webChart(1), webChart(2)
	chart["templates/settings.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {date: 'on {{ .Values.date }}', port: {{ toJson .Values.port }}, mode: off }}"
	repeating["templates/settings.yaml"] = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: twice}\ndata: {a: b, a: c}\n"
	c.publish(1, chart)
	c.publish(2, repeating)
	w.startSidecar()
	w.repository(map[string]string{"apps/all.yaml": c.helmRepository("") +
		w.release("web", fromRepository("1.0.0"), "valuesFrom: [{kind: ConfigMap, name: values}], values: {date: ${date} }") +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: " + w.namespace + "}, data: {values.yaml: 'port: ${port}'}}\n",
	})
	w.apply(withCharts(`substitute: {date: "20261229", port: "8443"}`) + consumer("apps", ""))
	w.expectHistory("1", "web")
	w.expect("ConfigMap/settings", "{.data.date} {.data.port}", "on 20261229 8443")
	w.expect("ConfigMap/settings", "{.data.mode}", "off") // This is why a bare off in a render is no boolean.

	// This is why a repeated key is an error.
	w.apply(w.release("twice", fromRepository("2.0.0")))
	w.expect("HelmRelease/twice", ready, `(?s)False .*mapping key "a" already defined.*`)
}

func TestEachBumpThroughTheCommandIsOneUpgrade(t *testing.T) {
	w := newWorld(t)
	c, r := w.serveCharts(1, 2, 3), w.repository(nil)
	for n, history := range []string{"1", "1 2", "1 2 3"} {
		input := testkit.WriteTree(t, "-- all.yaml --\n"+c.exactVersions(n+1, needsPatch))
		r.push(map[string]string{"apps/all.yaml": run(w, input, inScratch("flux-transform"), "build", ".", "--charts", "--fetch", "--cache-dir", t.TempDir(),
			"--registry", mirror, "--api-versions", "source.toolkit.fluxcd.io/v1/HelmChart")})
		w.apply(w.stock("apps", ""))
		w.expectHistory(history, exactReleases...)
	}
}

func TestARangeMovesOnInOneUpgrade(t *testing.T) {
	w := newWorld(t)
	c, releases := w.serveCharts(1), []string{"repository", "oci", "inline", "files"}
	w.startSidecar()
	w.repository(map[string]string{"apps/all.yaml": c.helmRepository("") + w.release("repository", fromRepository(">=1.0.0"), needsPatch) +
		w.release("files", strings.Replace(fromRepository("*"), "web,", "web, valuesFiles: [values.yaml],", 1), needsPatch) +
		c.ociRepository("oci", "semver: '>=1.0.0'") + w.release("oci", fromOCI("oci"), needsPatch) +
		w.release("inline", "chart: {kind: OCIRepository, spec: {"+strings.Replace(c.ociSpec("semver: '*'"), "1h", "2s", 1)+"}}", needsPatch),
	})
	w.apply(withCharts("") + consumer("apps", ""))
	w.expectHistory("1", releases...)
	c.publish(2, webChart(2))
	w.reconcile("HelmRepository/charts")
	w.reconcile("OCIRepository/oci")
	w.expectHistory("1 2", releases...)

	w.delete("SourceTransform/apps")
	w.expectNames("HelmChart", w.namespace+"-files "+w.namespace+"-repository")
}

func TestABumpInAnotherKustomizationIsOneUpgrade(t *testing.T) {
	w := newWorld(t)
	c := w.serveCharts(1, 2)
	w.startSidecar()
	r := w.repository(map[string]string{"sources/all.yaml": c.ociRepository("web", "tag: 1.0.0"), "apps/all.yaml": w.release("web", fromOCI("web"), needsPatch)})
	w.apply(w.stock("sources", "") + withCharts("dependsOn: [{name: sources}]") + consumer("apps", "dependsOn: [{name: sources}]"))
	w.expectHistory("1", "web")
	r.push(map[string]string{"sources/all.yaml": c.ociRepository("web", "tag: 2.0.0")})
	w.expectHistory("1 2", "web")
}

// Flux takes a chart in Git when it will, so an image that is new in it may come from its origin for one revision.
func TestAChartInGitNeverRunsAWrongTag(t *testing.T) {
	w := newWorld(t)
	files := func(n int) map[string]string {
		all := map[string]string{"apps/all.yaml": w.release("version", fromGit("ChartVersion")) + w.release("revision", fromGit("Revision")) +
			w.release("patched", fromGit("ChartVersion"), needsPatch)}
		for name, text := range webChart(n) {
			all["chart/"+name] = text
		}
		return all
	}
	w.startSidecar()
	r := w.repository(files(1))
	w.apply(withCharts("") + consumer("apps", ""))
	w.expectHistory("1", "version", "revision")
	w.expectHistory("1-origin", "patched")
	w.expect("SourceTransform/apps", "{.status.diagnostics[*].message}", ".*helper:1 in Deployment/patched is not mirrored.*")
	r.push(files(2))
	w.expectHistory("1( 1-origin| 2-origin)? 2", "version", "revision")
	w.expectHistory("(1-origin )+(2-origin ?)+", "patched")
}

func TestABadReleaseHoldsUpNothing(t *testing.T) {
	w := newWorld(t)
	c, broken := w.serveCharts(1), webChart(3)
	broken["templates/fail.yaml"] = `{{ fail "this chart is broken" }}`
	c.publish(3, broken)
	files := func(n int) map[string]string {
		return map[string]string{"apps/all.yaml": c.exactVersions(n, needsPatch) + w.configMap("other", fmt.Sprint("v", n))}
	}
	w.startSidecar()
	r := w.repository(files(1))
	w.apply(withCharts("") + consumer("apps", ""))
	w.expectHistory("1", exactReleases...)
	bump := func(n int, cause string) {
		t.Helper()
		revision := r.push(files(n))
		w.expect("ConfigMap/other", "{.data.value}", fmt.Sprint("v", n))
		w.expect("SourceTransform/apps", "{.status.waiting[*].rule}", "unusable-chart unusable-chart unusable-chart")
		w.expect("SourceTransform/apps", releasesWaiting, "UnusableChart: .*HelmRelease/"+w.namespace+"/.*"+cause+".*")
		w.expect("SourceTransform/apps", ready, "True Succeeded: published revision "+revision+".*")
		w.expect("HelmRelease/oci", ready, "False .*oci-waits-for-flux-transform.*")
	}
	bump(2, "is not ready")
	bump(3, "this chart is broken")
	eventually(w, func() error {
		warnings := w.list("Event", client.MatchingFields{"type": "Warning", "reason": "UnusableChart", "involvedObject.kind": "ExternalArtifact"})
		if !strings.Contains(fmt.Sprint(warnings), "this chart is broken") {
			return fmt.Errorf("the warnings are %v", warnings)
		}
		return nil
	})

	// Going back is no upgrade.
	r.push(files(1))
	w.expect("ConfigMap/other", "{.data.value}", "v1")
	w.expectHistory("1", exactReleases...)

	// A chart that comes late is one.
	bump(2, "is not ready")
	c.publish(2, webChart(2))
	w.reconcile("HelmRepository/charts")
	w.expectHistory("1 2", exactReleases...)

	// A release that is deleted while it waits is uninstalled.
	bump(4, "is not ready")
	r.push(map[string]string{"apps/all.yaml": w.configMap("other", "v4")})
	w.expectNames("Deployment", "inline-hook oci-hook repository-hook")
	w.expectNames("HelmChart", "")
	w.expectNames("OCIRepository", "")
}

func TestAReleaseOutlivesItsRepository(t *testing.T) {
	w := newWorld(t)
	c := w.serveCharts(1)
	var accepted atomic.Value
	accepted.Store("old")
	c.index.Intercept(func(answer http.ResponseWriter, request *http.Request) bool {
		_, given, _ := request.BasicAuth()
		if given != accepted.Load() {
			answer.WriteHeader(http.StatusUnauthorized)
		}
		return given != accepted.Load()
	})
	files := func(version string) map[string]string {
		return map[string]string{"apps/all.yaml": c.helmRepository("secretRef: {name: variables}") + w.release("web", fromRepository(version), needsPatch)}
	}
	w.startSidecar()
	r := w.repository(files("1.0.0"))
	w.apply(variables("Secret", "username: flux, password: old") + withCharts("") + consumer("apps", ""))
	w.expectHistory("1", "web")

	// The password changes at the server first.
	accepted.Store("new")
	c.publish(2, webChart(2))
	r.push(files("2.0.0"))
	w.expect("SourceTransform/apps", releasesWaiting, "UnusableChart: .*")
	w.apply(variables("Secret", "username: flux, password: new"))
	w.reconcile("HelmRepository/charts")
	w.expectHistory("1 2", "web")

	// The chart is withdrawn.
	check(w, os.Remove(filepath.Join(c.index.Dir, "web-2.0.0.tgz")))
	w.expectNames("HelmChart", w.namespace+"-web")
	w.delete("HelmChart/" + w.namespace + "-web")
	w.expect("SourceTransform/apps", releasesWaiting, "UnusableChart: .*404.*")
	w.expect("Deployment/web", `{.spec.template.spec.containers[?(@.name=="web")].image}`, mirror+"/acme/web:2")
}

func TestANewReleaseKeepsItsPlaceInTheOrder(t *testing.T) {
	w := newWorld(t)
	c := w.serveCharts(1)
	var isLate atomic.Bool
	isLate.Store(true)
	c.index.Intercept(func(answer http.ResponseWriter, request *http.Request) bool {
		refuses := isLate.Load() && strings.HasSuffix(request.URL.Path, ".tgz")
		if refuses {
			answer.WriteHeader(http.StatusServiceUnavailable)
		}
		return refuses
	})
	w.startSidecar()
	w.repository(map[string]string{"apps/all.yaml": c.helmRepository("") + w.release("web", fromRepository("1.0.0")), "users/all.yaml": w.configMap("user", "a")})
	// The health check would outlast the test, if a new artifact did not end it.
	w.apply(withCharts("") + consumer("apps", "wait: true, timeout: 30m") + w.stock("users", "dependsOn: [{name: apps}]"))
	w.expect("HelmRelease/web", ready, "False .*")
	w.reconcile("Kustomization/users")
	w.expect("Kustomization/users", ready, "False DependencyNotReady.*")
	isLate.Store(false)
	w.expect("ConfigMap/user", "{.data.value}", "a")
	if history := fmt.Sprint(w.history("web")); history != "[1]" {
		t.Errorf("when its user is applied, the release has run %s", history)
	}
}

func TestAReleaseMovesToAnotherKustomization(t *testing.T) {
	w := newWorld(t)
	c := w.serveCharts(1)
	releases := c.release("repository", fromRepository("1.0.0")) + c.release("oci", fromOCI("oci"))
	w.startSidecar()
	r := w.repository(map[string]string{
		"apps/all.yaml": c.helmRepository("") + c.ociRepository("oci", "tag: 1.0.0") + w.stock("new", "") + w.stock("old", "dependsOn: [{name: new}]"),
		"new/own.yaml":  w.configMap("new", "a"), "old/own.yaml": w.configMap("old", "a"), "old/releases.yaml": releases,
	})
	w.apply(withCharts("recursive: true") + consumer("apps", ""))
	w.expectHistory("1", "repository", "oci")
	uids := w.uids("HelmRelease")
	revision := r.push(map[string]string{"old/releases.yaml": "", "new/releases.yaml": releases})
	w.expect("Kustomization/old", ready, "True .*"+revision+".*")
	w.expect("HelmRelease/oci", `{.metadata.labels.kustomize\.toolkit\.fluxcd\.io/name}`, "new")
	w.expectHistory("1", "repository", "oci")
	if after := w.uids("HelmRelease"); after != uids {
		t.Errorf("objects were recreated: %s, then %s", uids, after)
	}
}

func TestAdoptingAndLeavingIsOneUpgradeEach(t *testing.T) {
	w := newWorld(t)
	c, releases := w.serveCharts(1), append([]string{"range"}, exactReleases...)
	w.startSidecar()
	w.repository(map[string]string{"apps/all.yaml": c.exactVersions(1, needsPatch) + w.release("range", fromRepository("1.x"), needsPatch)})
	w.apply(w.stock("apps", ""))
	w.expectHistory("1-origin", releases...)
	uids := w.uids("HelmRelease", "HelmChart")

	w.apply(withCharts("") + consumer("apps", ""))
	w.expectHistory("1-origin 1", releases...)

	w.apply(w.stock("apps", ""))
	w.delete("SourceTransform/apps")
	w.expectHistory("1-origin 1 1-origin", releases...)
	w.expectNames("OCIRepository", "oci "+w.namespace+"-inline")
	w.expectNames("HelmChart", w.namespace+"-range "+w.namespace+"-repository")
	if after := w.uids("HelmRelease", "HelmChart"); after != uids {
		t.Errorf("objects were recreated: %s, then %s", uids, after)
	}
}

func TestChartsOfAnotherNamespace(t *testing.T) {
	layout := func(w *world) (team *world) {
		team = newNamespace(w)
		c := team.serveCharts(1)
		w.repository(map[string]string{"apps/all.yaml": c.exactVersions(1, needsPatch)})
		return team
	}
	t.Run("the controller's own may use all", func(t *testing.T) {
		w := newWorld(t)
		s, team := w.newSidecar(), layout(w)
		s.command = append([]string{"env", "RUNTIME_NAMESPACE=" + w.namespace}, s.command...)
		s.start()
		w.apply(withCharts("") + consumer("apps", ""))
		team.expectHistory("1", exactReleases...)
	})
	t.Run("a tenant needs an account that may read them", func(t *testing.T) {
		w := newWorld(t)
		team := layout(w)
		w.startSidecar()
		w.apply(withCharts("serviceAccountName: tenant") + consumer("apps", ""))
		team.expect("OCIRepository/oci", ready, "True .*")
		team.expect("HelmRepository/charts", ready, "True .*")
		w.reconcile("SourceTransform/apps")
		w.expect("SourceTransform/apps", "{.status.waiting[*].message}", "(.* is in another namespace; .*){3}")
		team.expectNames("HelmChart", team.namespace+"-repository")
		team.expectNames("Deployment", "")

		team.apply(`{kind: Role, metadata: {name: charts}, rules: [{apiGroups: [source.toolkit.fluxcd.io], resources: ["*"], verbs: [get]}]}
---
{kind: RoleBinding, metadata: {name: charts}, roleRef: {kind: Role, name: charts}, subjects: [{kind: ServiceAccount, name: tenant, namespace: ` + w.namespace + `}]}`)
		w.reconcile("SourceTransform/apps")
		team.expectHistory("1", exactReleases...)
	})
}

func TestValuesOfASecretStayHidden(t *testing.T) {
	w := newWorld(t)
	c, telling := w.serveCharts(1), webChart(2)
	telling["templates/tell.yaml"] = `{{ fail (printf "%s is %s" .Values.note (b64enc .Values.note)) }}`
	c.publish(2, telling)
	const from = "valuesFrom: [{kind: Secret, name: variables}]"
	w.startSidecar()
	w.repository(map[string]string{"apps/all.yaml": c.helmRepository("") + w.release("web", fromRepository("1.0.0"), from, needsPatch) + w.release("tell", fromRepository("2.0.0"), from)})
	w.apply(variables("Secret", "values.yaml: 'note: "+password+"'") + withCharts("") + consumer("apps", ""))
	w.expectHistory("1", "web")
	w.expect("SourceTransform/apps", releasesWaiting, "UnusableChart: .*/tell: .*may hold a secret.*")
}

// Each real chart is installed through the sidecar, and then upgraded to its plain form.
func TestRealChartsDifferOnlyInTheirImages(t *testing.T) {
	root := os.Getenv("FLUX_TRANSFORM_CHARTS")
	if root == "" {
		t.Skip("FLUX_TRANSFORM_CHARTS is not set")
	}
	w := newNamespace(t)
	c, names := w.serveCharts(), []string{"podinfo", "traefik", "velero", "strimzi-kafka-operator"}
	var releases strings.Builder
	for _, name := range names {
		run(w, c.index.Dir, tool("helm"), "package", "--version", "1.0.0", filepath.Join(root, name))
		// No kubelet would complete a hook, and the CRDs would make the sidecars of other tests render again.
		const action = "{disableWait: true, disableHooks: true, crds: Skip}"
		releases.WriteString(w.manifest("HelmRelease", name, "interval: 1h, install: "+action+", upgrade: "+action+", "+strings.Replace(fromRepository("1.0.0"), "web", name, 1)+
			map[string]string{"velero": ", values: {backupsEnabled: false, snapshotsEnabled: false}"}[name]))
	}
	run(w, c.index.Dir, tool("helm"), "repo", "index", ".")
	w.startSidecar()
	w.repository(map[string]string{"apps/all.yaml": c.helmRepository("") + releases.String()})
	w.apply(withCharts("") + consumer("apps", ""))
	w.expectHistory(`\S*-origin`, names...)
	w.apply(w.stock("apps", ""))
	w.expectHistory(`\S*-origin \S*-origin`, names...)
	origin := regexp.MustCompile(`(?m)(image: ['"]?|value: ['"]?|=)(docker\.io|ghcr\.io|quay\.io|registry\.k8s\.io)/`)
	hosts := regexp.MustCompile(`(` + mirror + `|docker\.io|ghcr\.io|quay\.io|registry\.k8s\.io)/|-test-\w{5}`)
	for _, name := range names {
		history := w.history(name)
		if mirrored := history[0].text(); origin.MatchString(mirrored) || !strings.Contains(mirrored, mirror) {
			t.Errorf("%s is not mirrored: %s", name, origin.FindString(mirrored))
		}
		if difference := cmp.Diff(decode(w, hosts.ReplaceAllString(history[0].text(), "")), decode(w, hosts.ReplaceAllString(history[1].text(), ""))); difference != "" {
			t.Errorf("more than the images of %s differ: %s", name, difference)
		}
	}
}
