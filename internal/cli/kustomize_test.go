package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestFunctionInRealKustomize(t *testing.T) {
	// testscript has put the command on the PATH.
	command := exec.CommandContext(t.Context(), testkit.Tool(t, "kustomize"), "build", "--enable-alpha-plugins", "--enable-exec", "../../examples/krm")
	output, err := command.CombinedOutput()
	for _, want := range []string{`value: "123456789"`, "replicas: 3\n", "image: registry.example.com/nginx"} {
		if err != nil || !strings.Contains(string(output), want) {
			t.Errorf("%v, or no %q in:\n%s", err, want, output)
		}
	}
}

func TestNothingIsFetchedWithoutLeave(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: fetched}, data: {n: '${N}'}}"))
	}))
	defer server.Close()

	const plugin = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'URL'}"
	for _, field := range []string{
		"resources: [URL]", "bases: [URL]", "components: [URL]", "crds: [URL]", "configurations: [URL]", "openapi: {path: URL}",
		"patches: [{path: URL}]", "patchesStrategicMerge: [URL]", "patchesJson6902: [{path: URL, target: {name: a}}]",
		"replacements: [{path: URL}]", "configMapGenerator: [{name: a, files: [key=URL]}]", "secretGenerator: [{name: a, envs: [URL]}]",
		"configMapGenerator: [{name: a, env: URL}]", "generators: [URL]", "validators: [URL]",
		`transformers: ["` + plugin + `"]`, "transformers: [plugin.yaml]", "transformers: [plugins]", "resources: [base]",
		// kustomize reads its field names in any case.
		"Resources: [URL]", "patches: [{PATH: URL}]", "resources: []\nresources: [URL]",
		"resources: [base]\nconfigMapGenerator: [{name: a, files: [base/kustomization.yaml]}]",
	} {
		dir := testkit.WriteTree(t, strings.ReplaceAll("-- kustomization.yaml --\n"+field+"\n-- plugin.yaml --\n"+plugin+
			"\n-- plugins/kustomization.yaml --\nresources: [../plugin.yaml]\n-- base/kustomization.yaml --\nresources: [URL]\n", "URL", server.URL+"/a.yaml"))
		if _, stderr, code := run("", "build", dir); code != 1 || !strings.Contains(stderr, "--allow-remote-bases") || requests.Swap(0) > 0 {
			t.Errorf("%s: exit %d:\n%s", field, code, stderr)
		}
	}

	dir := testkit.WriteTree(t, "-- kustomization.yaml --\nresources: ["+server.URL+"/a.yaml]\n")
	if output := mustRun(t, "", "build", dir, "--allow-remote-bases", "--var", "N=1"); !strings.Contains(output, `"n": "1"`) {
		t.Errorf("got %s", output)
	}
}

func TestRemoteGitBase(t *testing.T) {
	remote := testkit.WriteTree(t, "-- base/kustomization.yaml --\nresources: [a.yaml]\n-- base/a.yaml --\n"+
		"{apiVersion: a.test/v1, kind: X, metadata: {name: a}, id: '${N}'}\n")
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.test -c commit.gpgsign=false commit -qm base"} {
		command := exec.CommandContext(t.Context(), testkit.Tool(t, "git"), append([]string{"-C", remote}, strings.Fields(args)...)...)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	dir := testkit.WriteTree(t, "-- kustomization.yaml --\nresources: ['file://"+filepath.ToSlash(remote)+"//base']\n")
	if _, _, code := run("", "build", dir); code != 1 {
		t.Errorf("exit %d without leave", code)
	}
	if output := mustRun(t, "", "build", dir, "--allow-remote-bases", "--var", "N=1"); !strings.Contains(output, `id: "1"`) {
		t.Errorf("got %s", output)
	}
}

// A custom OpenAPI schema changes how lists merge, and must not leak into the next build.
func TestCustomOpenAPI(t *testing.T) {
	const object = "{apiVersion: a.test/v1, kind: X, metadata: {name: a}, list: [{name: %}]}\n"
	const kustomization = "resources: [../a.yaml]\npatches: [{path: ../b.yaml}]\n"
	dir := testkit.WriteTree(t, "-- a.yaml --\n"+strings.ReplaceAll(object, "%", "a")+"-- b.yaml --\n"+strings.ReplaceAll(object, "%", "b")+
		"-- plain/kustomization.yaml --\n"+kustomization+"-- custom/kustomization.yaml --\n"+kustomization+`openapi: {path: schema.json}
-- custom/schema.json --
{"definitions": {"x": {"x-kubernetes-group-version-kind": [{"group": "a.test", "version": "v1", "kind": "X"}], "properties": {
  "list": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}
`)
	var items []int
	for _, folder := range []string{"custom", "plain"} {
		items = append(items, strings.Count(mustRun(t, "", "build", filepath.Join(dir, folder), "--root", dir), "- name:"))
	}
	if !slices.Equal(items, []int{2, 1}) {
		t.Errorf("the lists have %v items, want 2 and 1", items)
	}
}

func TestBuildReadsLiteralsAsFluxDoes(t *testing.T) {
	root := testkit.WriteTree(t, `
-- app/kustomization.yaml --
resources: [a.yaml]
patches:
- patch: '{apiVersion: a.test/v1, kind: X, metadata: {name: a}, merged: {quoted: 3, plain: "3", word: yes}}'
- patch: '{apiVersion: a.test/v1, kind: Merged, metadata: {name: c}, quoted: 3}'
replacements:
- source: {kind: X, fieldPath: numbers.0}
  targets: [{select: {kind: X}, fieldPaths: [created, merged.replaced], options: {create: true}}]
-- app/a.yaml --
apiVersion: a.test/v1
kind: X
metadata: {name: a}
numbers: [0440, 0x1F, 1_000, 1.10, 1e3, 1e21, 12345678901234567890, -0, "007", 12:30]
words: [yes, "no", on, y, ~, null, "", true, "true", 2025-02-03, "2025-02-03", 2025-02-03T04:05:06Z, !!binary aGk=, "<<", "\x7f\u0085<&>"]
keys: {"9000": a, "on": b, "a: b": c}
merged: {quoted: "1", plain: 1, word: "a", replaced: "b"}
empty: [{}, [], [[]], [{a: []}]]
texts: ["a\n", "a\n\n", "\na", " a\nb", "a \n b\t\n", "\n", "a\r\nb", "- a\n---\n# b"]
base: &base {a: 1}
derived: {<<: *base, b: 2}
---
apiVersion: a.test/v1
kind: Ordinary
metadata: {name: b}
values: [1, true, "1", "yes", yes, " a ", "\x7f", "", "a: b"]
text: |+
  a
   b\t

---
{apiVersion: a.test/v1, kind: Merged, metadata: {name: c}, quoted: "1"}
`)
	got := testkit.Objects(t, mustRun(t, "", "build", "app", "--root", root))
	if want := buildByFlux(t, root, kustomizationFor(t, "app")); !slices.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEmptyBuilds(t *testing.T) {
	for _, kustomization := range []string{"", "resources: []", "{kind: Kustomization, resources: [], patches: [], commonLabels: {}}"} {
		root := testkit.WriteTree(t, "-- app/kustomization.yaml --\n"+kustomization)
		if got, want := mustRun(t, "", "build", "app", "--root", root), buildByFlux(t, root, kustomizationFor(t, "app")); got != "" || want != nil {
			t.Errorf("%q gives %q, and in Flux %q", kustomization, got, want)
		}
	}
}

// Kubernetes clients add to the program's size and its time to start. Helm's engine cannot do without one.
func TestOnlyHelmLinksAKubernetesClient(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../../cmd/flux-transform", "../../cmd/action")
	output, err := list.Output()
	if err != nil || !strings.Contains(string(output), "sigs.k8s.io/kustomize/api/krusty") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		name, imports, _ := strings.Cut(line, " ")
		isExempt := strings.HasPrefix(name, "k8s.io/") || strings.HasPrefix(name, "helm.sh/") || strings.HasSuffix(name, "/flux/chart/helm")
		if !isExempt && (strings.Contains(imports, "k8s.io/client-go") || strings.Contains(imports, "k8s.io/api/")) {
			t.Errorf("%s imports a Kubernetes client", name)
		}
	}
}

func TestBuildEqualsFluxOnInstallBundles(t *testing.T) {
	for folder, paths := range map[string][]string{
		"katib":           {"manifests/v1beta1/installs/katib-cert-manager", "manifests/v1beta1/installs/katib-with-kubeflow"},
		"metrics-server":  {"manifests/overlays/release-ha", "manifests/overlays/test"},
		"kube-prometheus": {"manifests"},
	} {
		root := t.TempDir()
		if err := os.CopyFS(root, os.DirFS(testkit.Corpus(t, folder))); err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			got := testkit.Objects(t, mustRun(t, "", "build", path, "--root", root))
			if want := buildByFlux(t, root, kustomizationFor(t, path)); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s/%s: got %d objects, which are not Flux's %d", folder, path, len(got), len(want))
			}
		}
	}
}
