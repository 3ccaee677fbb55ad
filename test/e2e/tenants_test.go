//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
)

func TestATenantStaysInItsNamespace(t *testing.T) {
	w := newWorld(t)
	other := newNamespace(t)
	s := w.startSidecar()
	w.repository(map[string]string{"a.yaml": w.configMap("a", "${x}")})
	other.repository(map[string]string{"a.yaml": other.configMap("a", "${x}")})
	other.apply(variables("Secret", "x: "+password))
	theirs := "{kind: GitRepository, name: source, namespace: " + other.namespace + "}"

	w.apply(sourceTransform("source", "sourceRef: "+theirs) +
		sourceTransform("dependency", "dependsOn: [{name: app, namespace: "+other.namespace+"}]") +
		sourceTransform("variables", "substituteFrom: [{kind: Secret, name: variables}]"))
	w.expect("SourceTransform/source", ready, "False AccessDenied: .*is in another namespace.*")
	w.expect("SourceTransform/dependency", ready, "False AccessDenied: .*is in another namespace.*")
	w.expect("SourceTransform/variables", ready, "False VariablesUnavailable: Secret/"+w.namespace+"/variables does not exist.*")
	if tryToApply(w, w.namespace, sourceTransform("field", "substituteFrom: [{kind: Secret, name: variables, namespace: "+other.namespace+"}]")) == nil {
		t.Error("substituteFrom takes a namespace")
	}

	// The same sidecar serves the other tenant.
	w.apply(strings.Replace(sourceTransform("app", "substituteFrom: [{kind: Secret, name: variables}]"), "{name: app}", "{name: app, namespace: "+other.namespace+"}", 1))
	other.expect("SourceTransform/app", ready, "True .*")
	w.apply(sourceTransform("artifact", "sourceRef: {kind: ExternalArtifact, name: app, namespace: "+other.namespace+"}"))
	w.expect("SourceTransform/artifact", ready, "False AccessDenied: .*")
	archive := other.get("ExternalArtifact/app", "{.status.artifact.path}")
	for _, guess := range []string{
		"", "sourcetransform/", path.Dir(archive) + "/", path.Dir(archive) + "/latest.tar.gz", "flux-transform-sources/1/files/a.yaml",
		strings.Replace(archive, other.get("SourceTransform/app", "{.metadata.uid}"), w.get("SourceTransform/source", "{.metadata.uid}"), 1),
	} {
		if _, err := download("http://" + s.address + "/" + guess); err == nil || !strings.Contains(err.Error(), "404") {
			t.Errorf("/%s gives %v", guess, err)
		}
	}

	// The operator may allow it.
	s.crash()
	s.command = append(s.command, "--no-cross-namespace-refs=false")
	s.start()
	w.expect("SourceTransform/source", ready, "True .*")
}

func TestRefusals(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	remote := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a build has fetched a URL") }))
	t.Cleanup(remote.Close)
	w.repository(map[string]string{
		"good/a.yaml":                w.configMap("a", "one"),
		"remote/kustomization.yaml":  "resources: [" + remote.URL + "/a.yaml]",
		"outside/kustomization.yaml": "configMapGenerator: [{name: a, files: [" + inScratch("sidecar.kubeconfig") + "]}]",
		"envs/kustomization.yaml":    "secretGenerator: [{name: a, envs: [a.env]}]",
		"envs/a.env":                 "a=ENC[AES256_GCM,data:AA,type:str]\nsops_mac=ENC[AES256_GCM,data:AA,type:str]\n",
	})
	w.apply("{kind: ExternalArtifact, metadata: {name: taken}, spec: {}}\n" + sourceTransform("first", "sourceRef: {kind: ExternalArtifact, name: second}"))
	w.expect("SourceTransform/first", ready, "False SourceUnavailable: .*does not exist")
	defer w.expect("SourceTransform/first", ready, "False InvalidSpec: the sources form a cycle.*")

	for name, test := range map[string]struct{ spec, want string }{
		"taken":   {"build: {path: good}", "PublishFailed: .*exists and is not this object's.*"},
		"remote":  {"build: {path: remote}", "RenderFailed: remote/kustomization.yaml:1:13: this could be fetched from the network.*"},
		"outside": {"build: {path: outside}", "RenderFailed: .*lies outside the root.*"},
		"envs":    {"build: {path: envs}", "RenderFailed: .*cannot pass through a build.*a SourceTransform without spec.build.*"},
		"path":    {"build: {path: gone}", "RenderFailed: spec.build.path:1:1: gone does not exist.*"},
		"limits":  {"limits: {files: 1000000}", "InvalidSpec: spec.limits: files cannot be above 100000.*"},
		"prefix":  {"images: {registry: 'https://example.com'}", `InvalidSpec: .*write "example.com".*`},
		"second":  {"sourceRef: {kind: ExternalArtifact, name: first}", "InvalidSpec: the sources form a cycle.*"},
	} {
		w.apply(sourceTransform(name, test.spec))
		defer w.expect("SourceTransform/"+name, `{.status.conditions[?(@.type=="Stalled")].status} `+ready, "True False "+test.want)
	}
	defer w.expect("ExternalArtifact/taken", "{.metadata.ownerReferences}{.status.artifact}", "")

	for spec, want := range map[string]string{
		"sourceRef: {kind: ExternalArtifact, name: invalid}": "its own ExternalArtifact",
		"build: {}, include: [a]":                            "no effect with build",
		"undefined: ignore":                                  "Unsupported value",
		"valuesFrom: [{name: a, sourceRef: {kind: A, name: a}, sourcePath: $.a, value: b}]": "value needs a pattern",
	} {
		if err := tryToApply(w, w.namespace, sourceTransform("invalid", spec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", spec, err, want)
		}
	}
}
