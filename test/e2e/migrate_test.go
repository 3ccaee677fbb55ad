//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// identities lists the UID and the content of all that a Kustomization has applied.
func (w *world) identities(kustomization string) (list string) {
	for _, kind := range []string{"ConfigMap", "Secret", "Role"} {
		for _, object := range w.list(kind, client.MatchingLabels{"kustomize.toolkit.fluxcd.io/name": kustomization}) {
			list += fmt.Sprintln(object.GetName(), object.GetUID(), object.Object["data"])
		}
	}
	return list
}

func TestMigrationKeepsEveryObject(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	kustomization := `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: ` + w.namespace + `}
spec:
  interval: 1h
  retryInterval: 1s
  prune: true
  sourceRef: {kind: GitRepository, name: source}
  path: ./app
  namePrefix: shop-
  targetNamespace: ` + w.namespace + `
  components: [../extra]
  patches:
    - target: {kind: ConfigMap, name: plain}
      patch: '- {op: add, path: /data/patched, value: "${zone}"}'
  ` + decrypts + `
  postBuild:
    substitute: {zone: west}
    substituteFrom: [{kind: Secret, name: variables}]
`
	r := w.repository(map[string]string{
		"clusters/app.yaml":        kustomization,
		"app/kustomization.yaml":   "resources: [a.yaml, encrypted.yaml]\nconfigMapGenerator: [{name: generated, literals: ['zone=${zone}']}]\n",
		"app/a.yaml":               w.configMap("plain", "${x} $${HOME}"),
		"app/encrypted.yaml":       w.encrypted("encrypted", "in-${zone}"),
		"extra/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [role.yaml]}",
		"extra/role.yaml":          "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'system:metrics-server'}}",
	})
	w.apply(variables("Secret", "x: from-a-secret") + "---\n" + kustomization)
	w.expect("Kustomization/app", ready, "True .*")
	w.expect("Secret/shop-encrypted", "{.data.value}", encoded("in-west"))
	before := w.identities("app")

	values := filepath.Join(t.TempDir(), "values.env")
	check(w, os.WriteFile(values, []byte("x=from-a-secret\n"), 0o600))
	w.apply(run(w, r.dir, inScratch("flux-transform"), "migrate", "clusters/app.yaml", "--secret-vars-file", values))
	w.expect("Kustomization/app", ready, "True .*@sha256:.*")
	w.expect("Kustomization/app", "{.status.inventory.entries[*].v}", "v1 v1 v1 v1")
	if after := w.identities("app"); after != before {
		t.Errorf("the objects were\n%s\nand are\n%s", before, after)
	}
}

func TestFluxAppliesARelinkedBranch(t *testing.T) {
	w := newWorld(t)
	kustomization := func(name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: %s}, "+
			"spec: {interval: 1h, retryInterval: 1s, prune: true, %s}}\n", name, w.namespace, spec)
	}
	r := w.repository(map[string]string{
		"cluster/apps.yaml": kustomization("app", `sourceRef: {kind: GitRepository, name: source}, path: ./app, namePrefix: shop-,
			postBuild: {substitute: {id: "0012"}}`),
		"app/a.yaml": w.configMap("a", `"${id}"`),
	})
	output := t.TempDir()
	run(w, r.dir, inScratch("flux-transform"), "build", "--recursive", "cluster", "--relink", "GitRepository/rendered", "-o", output)
	w.expect("GitRepository/source", ready, "True .*")
	run(w, r.dir, "git", "switch", "--quiet", "--orphan", "rendered")
	r.save(testkit.ReadTree(t, output))

	w.apply(`{kind: GitRepository, metadata: {name: rendered}, spec: {interval: 1h, ref: {branch: rendered}, url: "` + w.get("GitRepository/source", "{.spec.url}") + `"}}` + "\n" +
		kustomization("top", "sourceRef: {kind: GitRepository, name: rendered}, path: ./"))
	w.expect("ConfigMap/shop-a", "{.data.value}", "0012")
	w.expect("Kustomization/app", ready, "True .*rendered@sha1:.*")
}
