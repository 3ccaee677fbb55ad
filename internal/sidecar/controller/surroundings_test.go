package controller

import (
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
)

// withChild has a recursive object, top, whose output is one Kustomization.
func withChild(t *testing.T, spec string) *world {
	t.Helper()
	w := newWorld(t)
	w.push("git", "one", map[string]string{
		"top/ks.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: child, namespace: tenant}, spec: {" + spec + "}}",
	})
	w.putSpec("top", "build: {path: top}, recursive: true")
	return w
}

func TestAChildIsJudgedByItsOwnSource(t *testing.T) {
	w := withChild(t, "sourceRef: {kind: GitRepository, name: other}")
	w.expect("top", "True [^;]*$")
	w.match(w.published("top"), "kind: SourceTransform")

	w.push("other", "one", map[string]string{"kustomization.yaml": "resources: [https://example.invalid/a.yaml]"})
	if len(w.observers(refer(w.object("top"), sourcev1.GitRepositoryKind, "", "other"))) != 1 {
		t.Error("the other source does not wake the parent")
	}
	w.expect("top", "True .*; on stock Flux: Kustomization/tenant/child")
	w.match(w.object("top").Status.Diagnostics[0].Message, "kustomization.yaml:1 names a remote base")

	// A source that cannot be read decides nothing.
	w.put(&sourcev1.GitRepository{}, "other", "status: {artifact: {digest: 'sha256:0'}}")
	w.expect("top", "False SourceUnavailable: cannot read GitRepository/tenant/other")
}

func TestAChildNeverReadsAForeignArtifact(t *testing.T) {
	w := withChild(t, "sourceRef: {kind: GitRepository, name: git}")
	w.put(&v1alpha1.SourceTransform{}, "child", "metadata: {annotations: {flux-transform.dev/made-for: child}}")
	w.expect("top", "True [^;]*$")
	w.match(w.published("top"), "kind: ExternalArtifact\n +name: child\n")
	w.put(&sourcev1.ExternalArtifact{}, "child", "")
	w.expect("top", "True [^;]*$")
	w.match(w.published("top"), "kind: ExternalArtifact\n +name: child-transformed\n")
	w.put(&v1alpha1.SourceTransform{}, "child-transformed", "")
	w.expect("top", "True .*on stock Flux")
}

func TestAChildThatWouldBeRefusedStays(t *testing.T) {
	for spec, want := range map[string]string{
		"sourceRef: {kind: GitRepository, name: git, namespace: other}":                                       "--no-cross-namespace-refs=false",
		"sourceRef: {kind: GitRepository, name: git}, dependsOn: [{name: a, namespace: other}]":               "--no-cross-namespace-refs=false",
		"sourceRef: {kind: GitRepository, name: git}, postBuild: {substituteFrom: [{kind: Secret, name: a}]}": "--allow-secret-variables",
	} {
		w := withChild(t, spec)
		w.expect("top", "True .*on stock Flux")
		w.match(w.object("top").Status.Diagnostics[0].Fix, want)
		w.match(w.published("top"), "kind: GitRepository")
	}
}
