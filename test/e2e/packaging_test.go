//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// accept has the API server check each object, and the pod of one Deployment
// under the restricted standard. It returns that pod's spec.
func (w *world) accept(stream, deployment string) (spec corev1.PodSpec) {
	w.Helper()
	check(w, tryToApply(w, "flux-system", stream, client.DryRunAll))
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + w.namespace + ", labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	for _, object := range decode(w, stream) {
		if object.GetKind() == "Deployment" && object.GetName() == deployment {
			var typed appsv1.Deployment
			check(w, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
			spec = typed.Spec.Template.Spec
		}
	}
	pod := &corev1.Pod{Spec: spec}
	pod.Namespace, pod.Name = w.namespace, "pod"
	check(w, admin.Create(w.Context(), pod, client.DryRunAll))
	return spec
}

// acceptFlags has the sidecar parse a container's arguments.
func (w *world) acceptFlags(container corev1.Container) {
	w.Helper()
	run(w, "", slices.Concat([]string{inScratch("sidecar")}, container.Args, []string{"--version"})...)
}

func TestChart(t *testing.T) {
	w := newWorld(t)
	run(w, "", tool("helm"), "lint", "--strict", "../../charts/flux-transform")
	plain := chart(w, "--include-crds")
	w.acceptFlags(w.accept(plain, "flux-transform").Containers[0])
	testkit.SurvivesPostBuild(t, "the chart's output", plain)
	if regexp.MustCompile(`secrets\]|impersonate`).MatchString(plain) {
		t.Error("the chart may read Secrets or impersonate by default")
	}
	w.acceptFlags(w.accept(chart(w, "--set", "replicas=2,allowCrossNamespaceRefs=true,liveValues.defaultServiceAccount=reader,flux.namespace=flux,flux.shards={one}",
		"--set", "storage.sizeLimit=1Gi,extraArgs={--limit=files=10},networkPolicy.extraFrom[0].podSelector.matchLabels.app=other"), "flux-transform").Containers[0])
	if exec.CommandContext(t.Context(), tool("helm"), "template", "../../charts/flux-transform", "--set", "replica=2").Run() == nil {
		t.Error("a misspelt value is accepted")
	}
}

func TestComponent(t *testing.T) {
	w := newWorld(t)
	dir := t.TempDir()
	check(w, os.CopyFS(filepath.Join(dir, "flux-transform"), os.DirFS("../../deploy/sidecar")))
	check(w, os.WriteFile(filepath.Join(dir, "gotk-components.yaml"), []byte(run(w, "", tool("flux"), "install", "--export")), 0o600))
	check(w, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [gotk-components.yaml]\ncomponents: [flux-transform]\n"), 0o600))
	pod := w.accept(run(w, dir, tool("kustomize"), "build"), "kustomize-controller")
	if len(pod.Containers) != 2 || !slices.Contains(pod.Containers[0].Args, featureGates) {
		t.Fatalf("the containers are %v", pod.Containers)
	}
	w.acceptFlags(pod.Containers[1])

	// The example for Flux Operator has the same patch.
	var shown struct {
		Spec struct {
			Kustomize struct{ Patches []struct{ Patch string } }
		}
	}
	check(w, yaml.Unmarshal([]byte(testkit.ReadTree(t, "../../deploy")["flux-operator.yaml"]), &shown))
	if len(shown.Spec.Kustomize.Patches) != 1 {
		t.Fatal("the example has no patch")
	}
	if got, want := toJSON(w, shown.Spec.Kustomize.Patches[0].Patch), toJSON(w, testkit.ReadTree(t, "../../deploy/sidecar")["patch.yaml"]); string(got) != string(want) {
		t.Errorf("the example has\n%s\nand the component\n%s", got, want)
	}
}

// TestStandaloneDefaults runs with the RBAC and the refusal of Secrets that the chart has by default.
func TestStandaloneDefaults(t *testing.T) {
	w := newWorld(t)
	w.apply(run(w, "", tool("helm"), "template", "standalone", "../../charts/flux-transform", "--namespace", w.namespace))
	s := w.newSidecar()
	writeKubeconfig(w, "standalone", envtest.User{Name: "system:serviceaccount:" + w.namespace + ":standalone-flux-transform"})
	s.command = append(s.command, "--kubeconfig="+inScratch("standalone.kubeconfig"), "--allow-secret-variables=false")
	s.start()
	w.repository(map[string]string{"a.yaml": w.configMap("a", "${x}")})
	w.apply(variables("Secret", "x: "+password) + variables("ConfigMap", "x: plain") +
		sourceTransform("plain", "substituteFrom: [{kind: ConfigMap, name: variables}]") + consumer("plain", "") +
		sourceTransform("secret", "substituteFrom: [{kind: Secret, name: variables}]") +
		sourceTransform("live", "serviceAccountName: default, valuesFrom: [{name: x, sourceRef: {kind: Secret, name: variables}, sourcePath: $.data.x}]"))
	w.expect("ConfigMap/a", "{.data.value}", "plain")
	w.expect("SourceTransform/secret", ready, "False AccessDenied: .*--allow-secret-variables")
	w.expect("SourceTransform/live", ready, "False AccessDenied: .*--allow-secret-variables.*")
}
