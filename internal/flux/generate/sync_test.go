package generate_test

import (
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestAFluxInstanceMakesASourceAndAKustomization(t *testing.T) {
	for _, c := range []struct{ sync, kind, name, origin, path string }{
		{"kind: GitRepository, url: u, ref: refs/heads/main, path: p", "GitRepository", "flux", "interval: 1m, url: u, ref: {name: refs/heads/main}", "p"},
		{`kind: OCIRepository, url: u, ref: "1.0", path: p, name: own`, "OCIRepository", "own", `interval: 1m, url: u, ref: {tag: "1.0"}`, "p"},
		{"kind: Bucket, url: u, ref: b, interval: 5m", "Bucket", "flux", "interval: 5m, endpoint: u, bucketName: b", "./"},
	} {
		metadata := "metadata: {name: " + c.name + ", namespace: flux}\n"
		want := "apiVersion: source.toolkit.fluxcd.io/v1\nkind: " + c.kind + "\n" + metadata + "spec: {" + c.origin + "}\n---\n" +
			"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n" + metadata +
			"spec: {interval: 10m, prune: true, path: " + c.path + ", sourceRef: {kind: " + c.kind + ", name: " + c.name + "}}\n"
		if got := generate.Sync(yamledit.FirstRoot("sync: {"+c.sync+"}"), "flux"); !slices.Equal(testkit.Objects(t, got), testkit.Objects(t, want)) {
			t.Errorf("%s: got\n%s\nwant\n%s", c.sync, got, want)
		}
	}
}

func TestPatchesForTheControllersAreDropped(t *testing.T) {
	for patch, want := range map[string]int{
		`patch: "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}"`: 1,
		`patch: "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository}"`:    1,
		`patch: "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository}"`:    0,
		`patch: "{apiVersion: apps/v1, kind: Deployment}"`:                           0,
		`patch: "[{op: remove, path: /spec/prune}]", target: {kind: Kustomization}`:  1,
	} {
		got := generate.SyncPatches(yamledit.FirstRoot("{sync: {kind: OCIRepository}, kustomize: {patches: [{" + patch + "}]}}"))
		if root := yamledit.FirstRoot(string(got)); root == nil || len(root.Get("spec", "patches").Items()) != want {
			t.Errorf("%s: got %s", patch, got)
		}
	}
}
