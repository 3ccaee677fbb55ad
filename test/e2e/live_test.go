//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

const anything = "x-kubernetes-preserve-unknown-fields: true"

// TestTheCacheAndItsRecord plays examples/live-values, with stand-ins for Config Connector's CRDs.
func TestTheCacheAndItsRecord(t *testing.T) {
	w := newWorld(t)
	s := w.startSidecar()
	files := testkit.ReadTree(t, "../../examples/live-values")
	for name, content := range files {
		files[name] = strings.NewReplacer("namespace: shop", "namespace: "+w.namespace, "GitRepository, name: shop", "GitRepository, name: source",
			"prune: true", "prune: true\n  retryInterval: 1s").Replace(content)
	}
	r := w.repository(files)
	const cache, record, transform = "MemcacheInstance/cache", "DNSRecordSet/cache", "SourceTransform/shop"
	w.apply(files["cluster.yaml"])
	w.expect(transform, "{.status.waiting[0].message}", ".*the cluster has no such kind")

	t.Log("the CRDs come late; the cache is applied and the record is not")
	w.apply(definition("memcache.cnrm.cloud.google.com", "MemcacheInstance", "memcacheinstances", "v1beta1", anything) +
		definition("dns.cnrm.cloud.google.com", "DNSRecordSet", "dnsrecordsets", "v1beta1", anything))
	w.expect(cache, "{.spec.nodeCount}", "1")
	w.expect(transform, "{range .status.waiting[*]}{.file}:{.line} {.object}: {.message}\n{end}",
		`package/record.yaml:13 DNSRecordSet/.*/cache: variable cache_ip has no value: \$.status.discoveryEndpoint of MemcacheInstance/.*/cache: the path matches nothing\n`+
			`package/settings.yaml:7 ConfigMap/.*/cache-settings: .*\n`)
	w.expect(transform, ready, "False WaitingForValue: the rest is published.*")
	if w.exists(record) || w.exists("ConfigMap/cache-settings") {
		t.Fatal("an object was applied without its value")
	}

	t.Log("the record appears, and follows the endpoint")
	for _, address := range []string{"10.19.208.3", "10.19.208.4"} {
		w.patchStatus(cache, `{discoveryEndpoint: "`+address+`:11211"}`)
		w.expect(record, "{.spec.rrdatas}", `\["`+address+`"\]`)
	}
	w.expect("ConfigMap/cache-settings", "{.data} {.metadata.annotations}", `\{"port":"11211"\} (\{"kustomize[^,]*)?`)
	w.expect(transform, "{.status.waiting}"+ready, "True .*")

	t.Log("another field of the cache costs no render")
	s.settle(0)
	renders, reconciles := s.renders(), s.reconciles()
	w.patchStatus(cache, "{state: busy}")
	if s.settle(reconciles); s.renders() != renders {
		t.Error("it rendered again")
	}

	t.Log("the endpoint vanishes, and the record stays whatever else happens")
	uid := w.get(record, "{.metadata.uid}")
	expectKept := func() {
		t.Helper()
		w.reconcile(transform)
		w.expect(transform, ready, "False WaitingForValue: nothing new is published.*")
		w.reconcile("Kustomization/shop")
		w.expect(record, "{.metadata.uid} {.spec.rrdatas[0]}", uid+" 10.19.208.4")
	}
	w.patchStatus(cache, "{discoveryEndpoint: null}")
	expectKept()
	s.crash()
	w.delete("ExternalArtifact/shop")
	s.start()
	r.push(map[string]string{"package/new.yaml": w.configMap("new", "one")})
	expectKept()
	w.delete(transform)
	eventually(w, func() error {
		if w.exists(transform) {
			return errors.New("the SourceTransform is still there")
		}
		return nil
	})
	w.apply(files["cluster.yaml"])
	expectKept()

	w.patchStatus(cache, `{discoveryEndpoint: "10.19.208.5:11211"}`)
	w.expect(record, "{.metadata.uid} {.spec.rrdatas[0]}", uid+" 10.19.208.5")
	w.expect("ConfigMap/new", "{.data.value}", "one")
}

func (w *world) mutated(name, entry string) string {
	return strings.Replace(w.configMap(name, "${token}"), "data:\n  value",
		"  annotations:\n    config.kubernetes.io/apply-time-mutation: |\n      - {targetPath: $.data.value, token: '${token}', "+entry+"}\ndata:\n  value", 1)
}

func (w *world) allow(account, rule string) {
	w.apply(fmt.Sprintf(`{kind: Role, metadata: {name: %[1]s}, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: %[3]s}]}
`, account, rule, w.namespace))
}

func TestLiveReadsAreImpersonated(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	const (
		secret = "sourceRef: {kind: Secret, name: variables}, sourcePath: $.data.x"
		role   = `sourceRef: {group: rbac.authorization.k8s.io, kind: Role, name: "system:metrics-server"}, sourcePath: "$.rules[0].verbs[0]"`
	)
	w.repository(map[string]string{
		"variable/a.yaml": w.configMap("variable", "${x}"), "annotation/a.yaml": w.mutated("annotation", secret), "role/a.yaml": w.mutated("role", role),
	})
	w.apply(variables("Secret", "x: "+password) +
		"---\n{kind: Role, metadata: {name: 'system:metrics-server'}, rules: [{apiGroups: [''], resources: [pods], verbs: [list]}]}\n" +
		sourceTransform("variable", "build: {path: variable}, serviceAccountName: reader, valuesFrom: [{name: x, default: none, "+secret+"}]") +
		sourceTransform("annotation", "build: {path: annotation}, serviceAccountName: reader") +
		sourceTransform("nobody", "build: {path: annotation}") +
		sourceTransform("mismatch", "build: {path: variable}, serviceAccountName: reader, valuesFrom: [{name: x, pattern: '^!', "+secret+"}]") +
		sourceTransform("role", "include: [role], serviceAccountName: reader") +
		consumer("variable", "") + consumer("annotation", "") + consumer("role", "path: role"))

	for _, name := range []string{"variable", "annotation"} {
		w.expect("SourceTransform/"+name, "{.status.artifact}"+ready,
			`False AccessDenied: .*\$.data.x of Secret/.*variables: the read is denied: .*system:serviceaccount:`+w.namespace+`:reader" cannot get.*`)
	}
	w.expect("SourceTransform/nobody", ready, "False AccessDenied: .*set spec.serviceAccountName.*")

	w.allow("reader", "{apiGroups: ['', rbac.authorization.k8s.io], resources: [secrets, roles], verbs: [get, list, watch]}")
	w.expect("ConfigMap/variable", "{.data.value}", encoded(password))
	w.expect("ConfigMap/annotation", "{.data.value}", encoded(password))
	w.expect("ConfigMap/role", "{.data.value}", "list")
	w.expect("SourceTransform/mismatch", ready, `False RenderFailed: .*the pattern \^! does not match the secret value.*`)
}

func TestWaitingWithoutABuild(t *testing.T) {
	w := newWorld(t)
	w.startSidecar("--default-service-account=reader")
	w.allow("reader", "{apiGroups: [''], resources: [configmaps], verbs: [get, list, watch]}")
	from := func(name string) string {
		return "sourceRef: {kind: ConfigMap, name: " + name + "}, sourcePath: $.data.value"
	}
	r := w.repository(map[string]string{
		"kustomization.yaml": "resources: [first.yaml, rest.yaml]\n",
		"first.yaml":         w.configMap("first", "passed-on"),
		"rest.yaml":          w.mutated("third", from("second")) + w.mutated("second", from("first")),
	})
	w.apply(sourceTransform("app", "") + consumer("app", ""))
	w.expect("ConfigMap/third", "{.data.value}", "passed-on")

	r.push(map[string]string{"first.yaml": w.mutated("first", from("third"))})
	w.expect("SourceTransform/app", ready, "False RenderFailed: .*the live values form a cycle.*")

	// An object that was published plain may not begin to wait either.
	r.push(map[string]string{"first.yaml": w.mutated("first", from("absent"))})
	w.expect("SourceTransform/app", ready, "False WaitingForValue: nothing new is published.*there is no such object.*")
	w.apply(w.configMap("absent", "arrived"))
	w.expect("ConfigMap/third", "{.data.value}", "arrived")
}
