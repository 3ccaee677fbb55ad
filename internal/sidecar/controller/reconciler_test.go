package controller

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
)

// withApp has published one ConfigMap.
func withApp(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.push("git", "one", map[string]string{"a.yaml": configMap("a", "${x}")})
	w.putSpec("app", `substitute: {x: "1.10"}`)
	w.expect("app", "True Succeeded: published revision one@sha256:")
	w.match(w.published("app"), `value: "1.10"`)
	return w
}

func TestUnchangedInputIsNotRenderedOrWrittenAgain(t *testing.T) {
	w := withApp(t)
	version, rendered := w.object("app").ResourceVersion, w.renderings[keyIn("app")]
	w.reconcile("app")
	if w.object("app").ResourceVersion != version || w.renderings[keyIn("app")] != rendered {
		t.Error("it was rendered or written again")
	}
	w.check(os.RemoveAll(filepath.Join(w.Store.Dir, w.object("app").Status.Artifact.Path)))
	w.reconcile("app")
	w.match(w.published("app"), `value: "1.10"`)
}

func TestAFailureKeepsTheLastGoodArtifact(t *testing.T) {
	w := withApp(t)
	for want, text := range map[string]string{"a.yaml:6:10: .*missing": configMap("a", "${missing}"), ".*no Kubernetes object": "# Nothing\n"} {
		w.push("git", "two", map[string]string{"a.yaml": text})
		w.expect("app", "False RenderFailed: "+want)
		w.match(w.published("app"), `value: "1.10"`)
	}
	w.push("git", "three", map[string]string{"a.yaml": configMap("a", "v${x}")})
	w.expect("app", "True .*three@")
	w.match(w.published("app"), `value: v1.10`)
}

func TestASuspendedObjectPublishesNothing(t *testing.T) {
	w := withApp(t)
	w.putSpec("app", "suspend: true, substitute: {x: new}")
	w.reconcile("app")
	w.match(w.published("app"), `value: "1.10"`)
}

func TestAnObjectThatLosesItsValueIsNotDropped(t *testing.T) {
	w := withApp(t)
	w.push("git", "two", map[string]string{"a.yaml": configMap("a", "${y}") + configMap("b", "plain")})
	// A value from a kind that the cluster lacks is awaited.
	w.putSpec("app", "serviceAccountName: reader, valuesFrom: [{name: 'y', sourceRef: {group: example.com, kind: Thing, name: t}, sourcePath: $.a}]")
	w.expect("app", "False WaitingForValue: nothing new is published")
	w.match(w.published("app"), `value: "1.10"`)

	w.push("git", "three", map[string]string{"a.yaml": configMap("a", "plain") + configMap("new", "${y}")})
	w.expect("app", "False WaitingForValue: the rest is published")
	if text := w.published("app"); !strings.Contains(text, "plain") || strings.Contains(text, "new") {
		t.Errorf("the artifact has %s", text)
	}
}

func TestADependencyMustHaveAppliedTheRevision(t *testing.T) {
	w := withApp(t)
	w.putSpec("next", "dependsOn: [{name: first}]")
	w.expect("next", "False DependencyNotReady: .* does not exist")
	for _, step := range []struct{ source, revision, status, want string }{
		{"app", "zero", "True", "False DependencyNotReady: .* has not applied revision one"},
		{"app", "one", "False", "False DependencyNotReady: .* is not ready"},
		{"next", "one", "True", "False InvalidSpec: .* cannot be a dependency"},
		{"app", "one", "True", "True"},
	} {
		w.match(w.published("next"), "^$")
		w.put(&kustomizev1.Kustomization{}, "first", "metadata: {generation: 1}, spec: {sourceRef: {kind: ExternalArtifact, name: "+step.source+"}}, "+
			"status: {observedGeneration: 1, lastAppliedOriginRevision: "+step.revision+", conditions: [{type: Ready, status: '"+step.status+"'}]}")
		w.expect("next", step.want)
	}
}

func TestOtherNamespacesAreRefused(t *testing.T) {
	w := withApp(t)
	w.put(&v1alpha1.SourceTransform{}, "source", "spec: {sourceRef: {kind: GitRepository, name: git, namespace: other}}")
	w.putSpec("dependency", "dependsOn: [{name: first, namespace: other}]")
	for _, name := range []string{"source", "dependency"} {
		w.NoCrossNamespaceRefs = true
		w.expect(name, "False AccessDenied: .* is in another namespace")
		w.NoCrossNamespaceRefs = false
		w.expect(name, "False .*/other/.* does not exist")
	}
}

func TestVariablesAndSecrets(t *testing.T) {
	w := newWorld(t)
	w.push("git", "one", map[string]string{"a.yaml": configMap("a", "${a} ${b} ${c}")})
	w.put(&corev1.ConfigMap{}, "first", "data: {a: first, b: first, c: first}")
	w.putSpec("app", "substitute: {c: inline}, substituteFrom: [{kind: ConfigMap, name: first}, {kind: Secret, name: second}, {kind: ConfigMap, name: third, optional: true}]")
	w.expect("app", "False AccessDenied: .*--allow-secret-variables")
	w.AllowSecrets = true
	w.expect("app", "False VariablesUnavailable: Secret/tenant/second does not exist")
	w.put(&corev1.Secret{}, "second", "data: {b: c2Vjb25k, c: c2Vjb25k}")
	w.expect("app", "True")
	w.match(w.published("app"), "value: first second inline")
	w.put(&corev1.ConfigMap{}, "third", "data: {a.b: c}")
	w.expect("app", `False VariablesUnavailable: the key "a.b"`)
}

func TestAForeignExternalArtifactIsLeftAlone(t *testing.T) {
	w := withApp(t)
	w.put(&sourcev1.ExternalArtifact{}, "taken", "")
	w.putSpec("taken", "")
	w.expect("taken", "False PublishFailed: .* is not this object's")
	w.check(w.client.Delete(t.Context(), w.object("taken")))
	w.reconcile("taken")
	external := &sourcev1.ExternalArtifact{}
	w.check(w.client.Get(t.Context(), keyIn("taken"), external))
	if external.ResourceVersion != "1" {
		t.Errorf("it has become %+v", external)
	}
}

func TestDeletionLeavesNothing(t *testing.T) {
	w := withApp(t)
	w.check(w.client.Delete(t.Context(), w.object("app")))
	w.match(w.published("app"), "value") // The finalizer holds the object.
	w.reconcile("app")
	for _, object := range []client.Object{&v1alpha1.SourceTransform{}, &sourcev1.ExternalArtifact{}} {
		if err := w.client.Get(t.Context(), keyIn("app"), object); !apierrors.IsNotFound(err) {
			t.Errorf("%T gives %v", object, err)
		}
	}
	if owners := w.Store.Owners(); owners != nil || len(w.renderings) > 0 {
		t.Errorf("%v and %v are left", owners, w.renderings)
	}
}

func TestAFollowerStoresAndDoesNotWrite(t *testing.T) {
	w := newWorld(t)
	w.elected = nil
	w.push("git", "one", map[string]string{"a.yaml": configMap("a", "plain")})
	w.putSpec("app", "")
	w.reconcile("app")
	if w.object("app").ResourceVersion != "1" || w.published("app") != "" || !w.Store.Has(w.renderings[keyIn("app")].stored.Path) {
		t.Errorf("the object is %+v, and the store has %v", w.object("app"), w.Store.Owners())
	}
}

func TestAnObjectThatFluxHasAppliedIsNotDropped(t *testing.T) {
	for id, want := range map[string]string{
		"tenant_system__a_rbac.authorization.k8s.io_Role": "nothing new is published",
		"tenant_system__b_rbac.authorization.k8s.io_Role": "the rest is published",
		"tenant_system__a_example.com_Role":               "the rest is published",
	} {
		w := newWorld(t)
		w.push("git", "one", map[string]string{
			"a.yaml": configMap("a", "plain") + "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: system:a\n  labels:\n    a: ${y}\n",
		})
		w.put(&kustomizev1.Kustomization{}, "earlier", "status: {inventory: {entries: [{id: "+id+", v: v1}]}}")
		w.putSpec("app", "serviceAccountName: reader, valuesFrom: [{name: 'y', sourceRef: {group: example.com, kind: Thing, name: t}, sourcePath: $.a}]")
		w.expect("app", "False WaitingForValue: "+want)
	}
}

func TestEachChangeOfAnInputIsRendered(t *testing.T) {
	w := withApp(t)
	w.AllowSecrets = true
	w.putSpec("app", "substituteFrom: [{kind: Secret, name: s, optional: true}]")
	for _, step := range []struct {
		name   string
		change func()
	}{
		{"a new Secret", func() { w.put(&corev1.Secret{}, "s", "data: {x: YQ==, binary: /w==}") }},
		{"another byte that is not UTF-8", func() { w.put(&corev1.Secret{}, "s", "data: {binary: /g==}") }},
		{"a request", func() {
			object := w.object("app")
			object.Annotations = map[string]string{"reconcile.fluxcd.io/requestedAt": "now"}
			w.check(w.client.Update(t.Context(), object))
		}},
	} {
		before := w.last("app")
		step.change()
		if w.reconcile("app"); w.last("app") == before {
			t.Errorf("%s is not rendered", step.name)
		}
	}
}

func TestASourceMayNotLeadBackToItsReader(t *testing.T) {
	w := newWorld(t)
	w.put(&v1alpha1.SourceTransform{}, "a", "spec: {sourceRef: {kind: ExternalArtifact, name: b}}")
	w.put(&v1alpha1.SourceTransform{}, "b", "spec: {sourceRef: {kind: ExternalArtifact, name: a}}")
	w.put(&v1alpha1.SourceTransform{}, "c", "spec: {sourceRef: {kind: ExternalArtifact, name: a}}")
	w.expect("a", "False InvalidSpec: the sources form a cycle: tenant/a reads tenant/b, which reads tenant/a")
	w.expect("c", "False SourceUnavailable: ExternalArtifact/tenant/a does not exist")
}

func TestASweepRemovesOnlyArchivesWithoutAnOwner(t *testing.T) {
	w := withApp(t)
	owner := ownerOf(w.object("app"))
	earlier := owner
	earlier.UID = "earlier"
	_, err := w.Store.Put(earlier, nil)
	w.check(err)
	w.check(w.sweep(t.Context()))
	if owners := w.Store.Owners(); len(owners) != 1 || owners[0] != owner {
		t.Errorf("%v are left", owners)
	}
}
