//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestChangesArriveAtOnce(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	r := w.repository(map[string]string{"a.yaml": w.configMap("a", "one ${x} ${z}")})
	w.apply(variables("ConfigMap", "x: x1") +
		sourceTransform("app", "substituteFrom: [{kind: ConfigMap, name: variables}, {kind: Secret, name: variables, optional: true}], undefined: empty") +
		consumer("app", ""))
	w.expect("ConfigMap/a", "{.data.value}", "one x1 ")

	r.push(map[string]string{"a.yaml": w.configMap("a", "two ${x} ${z}")})
	w.expect("ConfigMap/a", "{.data.value}", "two x1 ")
	w.apply(variables("ConfigMap", "x: x2"))
	w.expect("ConfigMap/a", "{.data.value}", "two x2 ")
	w.apply(variables("Secret", "z: z1"))
	w.expect("ConfigMap/a", "{.data.value}", "two x2 z1")
	w.apply(variables("Secret", "z: z2"))
	w.expect("ConfigMap/a", "{.data.value}", "two x2 z2")
}

func TestUnchangedInputCausesNoWrite(t *testing.T) {
	w := newWorld(t)
	s := w.startSidecar()
	w.repository(map[string]string{"good/a.yaml": w.configMap("a", "${x}"), "bad/a.yaml": w.configMap("a", "${unset}")})
	const from = "substituteFrom: [{kind: ConfigMap, name: variables}], "
	w.expect("GitRepository/source", ready, "True .*")
	w.apply(variables("ConfigMap", "x: one") + sourceTransform("good", from+"build: {path: good}") + sourceTransform("bad", from+"build: {path: bad}"))
	w.expect("SourceTransform/good", ready, "True .*")
	w.expect("SourceTransform/bad", ready, "False RenderFailed.*")
	w.expectEvent("ExternalArtifact/good", "Succeeded")
	w.expectEvent("ExternalArtifact/bad", "RenderFailed")
	s.settle(0)
	before := w.writes()
	if before == 0 {
		t.Fatal("the audit log shows no write at all")
	}

	count := s.reconciles()
	w.patch("ConfigMap/variables", "metadata: {labels: {touched: again}}")
	s.settle(count + 1)
	s.crash()
	s.start().settle(1)
	check(w, s.stop(syscall.SIGTERM)) // It has sent its events by then, and exits with 0.
	if writes := w.writes() - before; writes != 0 {
		t.Errorf("there were %d writes", writes)
	}
}

func (w *world) expectEvent(id, reason string) {
	w.Helper()
	eventually(w, func() error {
		for _, event := range w.list("Event") {
			about, _ := event.Object["involvedObject"].(map[string]any)
			if fmt.Sprint(about["kind"], "/", about["name"]) == id && event.Object["reason"] == reason {
				return nil
			}
		}
		return fmt.Errorf("%s has no event %s", id, reason)
	})
}

func TestLifeOfASourceTransform(t *testing.T) {
	w := newWorld(t)
	alerts := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		alerts <- string(body)
	}))
	t.Cleanup(receiver.Close)
	s := w.startSidecar("--events-addr="+receiver.URL, "--artifact-retention-ttl=0s")
	r := w.repository(map[string]string{"a.yaml": w.configMap("a", "one")})
	w.apply(sourceTransform("app", "") + consumer("app", ""))
	w.expect("ConfigMap/a", "{.data.value}", "one")
	w.expectEvent("SourceTransform/app", "Succeeded")
	eventually(w, func() error {
		if len(alerts) > 0 && strings.Contains(<-alerts, `"kind":"ExternalArtifact"`) {
			return nil
		}
		return errors.New("notification-controller has heard nothing of the ExternalArtifact")
	})
	if s.metric(`gotk_reconcile_condition{kind="SourceTransform",name="app",namespace="`+w.namespace+`",status="True"`) != 1 {
		t.Error("the metrics do not show it as ready")
	}

	t.Log("drift is undone")
	url := w.get("ExternalArtifact/app", "{.status.artifact.url}")
	w.patchStatus("ExternalArtifact/app", `{artifact: {url: "http://`+s.address+`/elsewhere"}}`)
	w.expect("ExternalArtifact/app", "{.status.artifact.url}", url)
	w.patch("ExternalArtifact/app", "spec: {sourceRef: {name: other}}")
	w.expect("ExternalArtifact/app", "{.spec.sourceRef.name}", "app")
	w.delete("ExternalArtifact/app")
	w.expect("ExternalArtifact/app", "{.status.artifact.url}", url)

	t.Log("a request renders again")
	renders := s.renders()
	if w.reconcile("SourceTransform/app"); s.renders() == renders {
		t.Error("there was no render")
	}

	t.Log("a suspended one publishes nothing, and is still served")
	w.patch("SourceTransform/app", "spec: {suspend: true}")
	s.crash()
	s.start()
	_, err := download(url)
	check(w, err)
	count := s.reconciles()
	r.push(map[string]string{"a.yaml": w.configMap("a", "two")})
	s.settle(count)
	w.expect("ExternalArtifact/app", "{.status.artifact.url}", url)
	w.patch("SourceTransform/app", "spec: {suspend: false}")
	w.expect("ConfigMap/a", "{.data.value}", "two")

	t.Log("old archives go, and a deletion takes all but the applied objects")
	w.reconcile("SourceTransform/app")
	archives := filepath.Join(s.storage, "sourcetransform", w.namespace, "app")
	if files, _ := filepath.Glob(archives + "/*/*"); len(files) != 1 {
		t.Errorf("the store holds %q", files)
	}
	w.delete("SourceTransform/app")
	eventually(w, func() error {
		if _, err := os.Stat(archives); err == nil || w.exists("SourceTransform/app") || w.exists("ExternalArtifact/app") {
			return errors.New("the SourceTransform, its ExternalArtifact or its files are still there")
		}
		return nil
	})
	w.reconcile("Kustomization/app")
	w.expect("ConfigMap/a", "{.data.value}", "two")
}

func TestDependsOnComparesRevisions(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	r := w.repository(map[string]string{"infra/a.yaml": w.configMap("infra", "one"), "app/a.yaml": w.configMap("app", "one")})
	w.apply(sourceTransform("app", "build: {path: app}, dependsOn: [{name: infra}]") + consumer("app", ""))
	w.expect("SourceTransform/app", ready, "False DependencyNotReady: .*infra does not exist")
	w.apply(sourceTransform("infra", "build: {path: infra}") + consumer("infra", ""))
	w.expect("ConfigMap/app", "{.data.value}", "one")

	// The dependency stays ready, at the revision before.
	revision := r.push(map[string]string{"infra/a.yaml": "a: [", "app/a.yaml": w.configMap("app", "two")})
	w.expect("SourceTransform/app", ready, "False DependencyNotReady: .*infra has not applied revision "+revision)
	w.expect("Kustomization/infra", ready, "True .*")
	w.expect("ConfigMap/app", "{.data.value}", "one")
	r.push(map[string]string{"infra/a.yaml": w.configMap("infra", "two")})
	w.expect("ConfigMap/app", "{.data.value}", "two")
}

func TestOneDownloadServesAll(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	source := w.standIn(map[string]string{"a.yaml": w.configMap("a", "${x}")})
	for i := range 8 {
		w.apply(sourceTransform(fmt.Sprint("app-", i), fromStandIn+fmt.Sprintf("substitute: {x: v%d}", i)))
	}
	// One of them is a source in turn.
	w.apply(sourceTransform("chained", "sourceRef: {kind: ExternalArtifact, name: app-3}, build: {namePrefix: chained-}") + consumer("chained", ""))
	for i := range 8 {
		w.expect(fmt.Sprint("SourceTransform/app-", i), ready, "True .*")
	}
	for i, value := range []string{"second", "third"} {
		revision := source.publish(map[string]string{"a.yaml": w.configMap("a", value+"-${x}")})
		for i := range 8 {
			w.expect(fmt.Sprint("SourceTransform/app-", i), "{.status.sourceRevision}", revision)
		}
		w.expect("ConfigMap/chained-a", "{.data.value}", value+"-v3")
		w.expect("Kustomization/chained", "{.status.lastAppliedOriginRevision}", revision)
		if got := int(source.downloads.Load()); got != i+2 {
			t.Errorf("%d revisions took %d downloads", i+2, got)
		}
	}
}

// source-controller leaves a suspended source alone, so the test can give it the stand-in's artifact.
func TestOtherKindsOfSource(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	source := w.standIn(nil)
	for kind, spec := range map[string]string{"OCIRepository": "url: oci://127.0.0.1/a", "Bucket": "bucketName: a, endpoint: 127.0.0.1"} {
		name := strings.ToLower(kind)
		w.apply("{kind: " + kind + ", metadata: {name: source}, spec: {suspend: true, interval: 1h, " + spec + "}}\n" +
			sourceTransform(name, "sourceRef: {kind: "+kind+", name: source}") + consumer(name, ""))
		w.expect("SourceTransform/"+name, ready, "False SourceUnavailable: .*has no artifact yet")
		source.publish(map[string]string{"a.yaml": w.configMap(name, "one")})
		w.patchStatus(kind+"/source", "{artifact: "+w.get("ExternalArtifact/source", "{.status.artifact}")+"}")
		w.expect("ConfigMap/"+name, "{.data.value}", "one")

		w.patchStatus(kind+"/source", "{artifact: {metadata: {org.opencontainers.image.revision: main@sha1:1234}, revision: v2}}")
		w.expect("Kustomization/"+name, "{.status.lastAppliedOriginRevision} {.status.lastAppliedRevision}", "main@sha1:1234 v2@sha256:.*")
	}
}
