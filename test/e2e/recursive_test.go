//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// stock is a plain Kustomization of the folder of its name. Its label is the one that the test's sidecar watches.
func (w *world) stock(name, spec string) string {
	return fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: %[2]s, labels: {test: %[2]s}}
spec: {interval: 1h, retryInterval: 1s, prune: true, sourceRef: {kind: GitRepository, name: source}, path: ./%[1]s, %[3]s}
`, name, w.namespace, spec)
}

func (w *world) deployment(name, image string) string {
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}, spec: {selector: {matchLabels: {a: b}}, "+
		"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: %q}]}}}}\n", name, w.namespace, image)
}

// uids lists all that the Kustomizations of a test apply, but for SourceTransforms. Given some
// kinds, it lists those and the Deployments instead. It leaves out hooks, which Helm makes anew.
func (w *world) uids(kinds ...string) (list string) {
	if kinds == nil {
		kinds = []string{"Kustomization", "ConfigMap", "Secret"}
	}
	for _, kind := range append(kinds, "Deployment") {
		for _, object := range w.list(kind) {
			if object.GetAnnotations()["helm.sh/hook"] == "" {
				list += fmt.Sprintln(kind, object.GetName(), object.GetUID(), object.GetDeletionTimestamp())
			}
		}
	}
	return list
}

// expectApplied waits until Kustomizations have applied a revision from a kind of source.
func (w *world) expectApplied(kind, revision string, names ...string) {
	w.Helper()
	suffix := map[string]string{"ExternalArtifact": "@sha256:.*"}[kind]
	for _, name := range names {
		w.expect("Kustomization/"+name, "{.spec.sourceRef.kind} {.status.lastAppliedRevision} "+ready, kind+" "+revision+suffix+" True .*")
	}
}

const image = "{.spec.template.spec.containers[0].image}"

func TestATreeMovesInAndOut(t *testing.T) {
	w := newWorld(t)
	s := w.startSidecar()
	r := w.repository(map[string]string{
		"cluster/root.yaml": w.stock("cluster", ""),
		"cluster/apps.yaml": w.stock("apps", "postBuild: {substitute: {zone: west}}"),
		"apps/ks.yaml": w.stock("team", `wait: true, timeout: 20s, postBuild: {substitute: {region: "${zone}"}}`) +
			w.stock("web", "dependsOn: [{name: db}], images: [{name: ghcr.io/acme/web, newTag: v2}]") +
			w.stock("installer", "") + strings.Replace(w.stock("alone", ""), "labels:", "annotations: {flux-transform.dev/transform: disabled}, labels:", 1),
		"team/ks.yaml":     w.stock("db", "targetNamespace: "+w.namespace+`, namePrefix: my-, postBuild: {substitute: {place: "${region}"}}, `+decrypts) + w.stock("paused", ""),
		"db/a.yaml":        w.configMap("db", "in-${place} $${HOME}"),
		"db/b.yaml":        w.encrypted("db", "in-${place}"),
		"paused/a.yaml":    w.configMap("paused", "one"),
		"web/a.yaml":       w.deployment("web", "ghcr.io/acme/web:v1"),
		"alone/a.yaml":     w.deployment("alone", "ghcr.io/acme/alone:v1"),
		"installer/a.yaml": w.deployment("kustomize-controller", "ghcr.io/fluxcd/kustomize-controller:v1"),
	})
	w.apply(w.stock("cluster", ""))
	tree := []string{"apps", "team", "db", "web"}
	w.expectApplied("GitRepository", ".*", append(tree, "paused", "alone", "installer")...)
	w.patch("Kustomization/paused", "spec: {suspend: true}")
	before := w.uids()

	run(w, r.dir, inScratch("flux-transform"), "migrate", "--recursive", "cluster/apps.yaml", "--registry", "mirror.example.com", "--write")
	if changed := run(w, r.dir, "git", "status", "--short"); changed != " M cluster/apps.yaml\n" {
		t.Fatalf("it has changed %s", changed)
	}
	moved := r.push(nil)
	w.expectApplied("ExternalArtifact", moved, tree...)
	w.expectApplied("GitRepository", moved, "alone", "installer")
	w.expect("Kustomization/paused", "{.spec.sourceRef.kind} {.spec.suspend}", "ExternalArtifact true")
	w.expect("SourceTransform/apps", "{.status.counts.moved} {.status.diagnostics[0].message} "+ready, "2 .*installer stays on stock Flux.*installs Flux.* True .*on stock Flux: .*installer")
	w.expect("Deployment/web", image, "mirror.example.com/acme/web:v2")
	w.expect("Deployment/alone", image, "ghcr.io/acme/alone:v1")
	w.expect("ConfigMap/my-db", "{.data.value}", regexp.QuoteMeta("in-west ${HOME}"))
	w.expect("Secret/my-db", "{.data.value}", encoded("in-west"))
	if after := w.uids(); after != before {
		t.Fatalf("the objects were\n%s\nand are\n%s", before, after)
	}
	w.expectMonitoredMetrics(s)

	// An offline build gives the same.
	output := t.TempDir()
	run(w, r.dir, inScratch("flux-transform"), "build", "--recursive", "cluster", "-o", output)
	if built := testkit.ReadTree(t, output)[w.namespace+"/web/manifests.yaml"]; !strings.Contains(built, "mirror.example.com/acme/web:v2") {
		t.Errorf("the offline build has %s", built)
	}

	// A new Kustomization never runs on stock Flux, which would refuse this number.
	added := r.push(map[string]string{"team/new.yaml": w.stock("new", `postBuild: {substitute: {id: "0012"}}`), "new/a.yaml": w.configMap("new", "${id}")})
	w.expectApplied("ExternalArtifact", added, append(tree, "new")...)
	w.expect("ConfigMap/new", "{.data.value}", "0012")
	withNew := w.uids()

	// A broken one keeps its objects, and holds up no other.
	broken := r.push(map[string]string{"web/a.yaml": "kind: [", "new/a.yaml": w.configMap("new", "v${id}")})
	w.expect("SourceTransform/web", ready, "False RenderFailed: web/a.yaml:.*")
	w.expectApplied("ExternalArtifact", broken, "apps", "team", "db", "new")
	w.reconcile("Kustomization/web")
	w.expectApplied("ExternalArtifact", added, "web")

	run(w, r.dir, "git", "checkout", strings.TrimPrefix(added, "main@sha1:"), "--", "web")
	r.save(nil)
	run(w, r.dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "revert", "--no-commit", strings.TrimPrefix(moved, "main@sha1:"))
	w.expectApplied("GitRepository", r.push(nil), append(tree, "new")...)
	w.expect("Deployment/web", image, "ghcr.io/acme/web:v2")
	eventually(w, func() error {
		if left := append(w.list("SourceTransform"), w.list("ExternalArtifact")...); len(left) > 0 {
			return fmt.Errorf("%s is left", left[0].GetName())
		}
		return nil
	})
	if after := w.uids(); after != withNew {
		t.Errorf("the objects were\n%s\nand are\n%s", withNew, after)
	}
}

// expectMonitoredMetrics checks that a sidecar has each metric that the dashboard and the rules name.
func (w *world) expectMonitoredMetrics(s *sidecar) {
	w.Helper()
	served, err := download("http://" + s.metrics + "/metrics")
	check(w, err)
	for file, text := range testkit.ReadTree(w, "../../deploy/monitoring") {
		for _, name := range regexp.MustCompile(`(flux_transform|gotk|workqueue|controller_runtime)_\w+`).FindAllString(text, -1) {
			if !strings.Contains(served, "\n"+name+"{") {
				w.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
}

// aggregated returns the rules that a controller manager, which this suite lacks, would add to a built-in role.
func (w *world) aggregated(role string) (rules []rbacv1.PolicyRule) {
	var list rbacv1.ClusterRoleList
	check(w, admin.List(w.Context(), &list, client.MatchingLabels{"rbac.authorization.k8s.io/aggregate-to-" + role: "true"}))
	for _, item := range list.Items {
		rules = append(rules, item.Rules...)
	}
	return rules
}

func TestATenantsChildCannotDoMoreThanTheTenant(t *testing.T) {
	w := newWorld(t)
	other := newNamespace(t)
	w.startSidecar()
	other.repository(map[string]string{"theirs/a.yaml": w.configMap("theirs", "private")})
	other.apply(variables("Secret", "x: "+password))
	role := &rbacv1.Role{Rules: append(w.aggregated("edit"), rbacv1.PolicyRule{APIGroups: []string{"kustomize.toolkit.fluxcd.io"}, Resources: []string{"*"}, Verbs: []string{"*"}})}
	role.Namespace, role.Name = w.namespace, "tenant"
	check(w, admin.Create(w.Context(), role))
	w.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}, subjects: [{kind: ServiceAccount, name: tenant}]}`)

	const account = "serviceAccountName: tenant"
	r := w.repository(map[string]string{
		"top/ks.yaml": w.stock("own", account) + w.stock("writes", account) + w.stock("reads", account) +
			strings.Replace(w.stock("theirs", account), "name: source", "name: source, namespace: "+other.namespace, 1),
		"own/a.yaml":    w.configMap("own", "one"),
		"writes/a.yaml": other.configMap("written", "one"),
		"reads/a.yaml": strings.Replace(w.configMap("read", "TOKEN"), "metadata:\n", "metadata:\n  annotations:\n    config.kubernetes.io/apply-time-mutation: |\n"+
			"      [{sourceRef: {kind: Secret, name: variables, namespace: "+other.namespace+"}, sourcePath: $.data.x, targetPath: $.data.value, token: TOKEN}]\n", 1),
	})
	w.apply(sourceTransform("top", "build: {path: top}, recursive: true") + consumer("top", account))
	w.expectApplied("ExternalArtifact", ".*", "top", "own")
	w.expect("Kustomization/writes", "{.spec.sourceRef.kind} "+ready, "ExternalArtifact False .*forbidden.*")
	w.expect("SourceTransform/reads", ready, "False AccessDenied: .*tenant.*")
	w.expect("Kustomization/theirs", "{.spec.sourceRef.kind} "+ready, "GitRepository False AccessDenied: .*")
	w.expect("SourceTransform/top", "{.status.diagnostics[0].message}", ".*theirs stays on stock Flux.*another namespace")

	// Nor does a child in another namespace get a SourceTransform there.
	r.push(map[string]string{"top/elsewhere.yaml": other.stock("theirs", "")})
	w.expect("Kustomization/top", ready, "False .*forbidden.*")
	if other.exists("SourceTransform/theirs") || other.exists("ConfigMap/written") || w.exists("ConfigMap/theirs") || w.exists("ConfigMap/read") {
		t.Error("the tenant has reached another namespace")
	}
}

func TestMonitoringBuilds(t *testing.T) {
	built := run(t, "", tool("kustomize"), "build", "../../deploy/monitoring")
	testkit.SurvivesPostBuild(t, "the monitoring folder", built)
	dashboard, err := os.ReadFile(filepath.Join("../../deploy/monitoring", "flux-transform.json"))
	check(t, err)
	if !json.Valid(dashboard) || len(decode(t, built)) != 4 {
		t.Errorf("the dashboard is no JSON, or the build is\n%s", built)
	}
}
