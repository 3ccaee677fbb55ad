package migrate

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const fromGit = "sourceRef: {kind: GitRepository, name: git}"

// kustomization returns team/a, with some entries of its spec.
func kustomization(entries string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a, namespace: team}, spec: {" + entries + "}}\n"
}

func open(t *testing.T, archive string) *source.Source {
	t.Helper()
	files, err := source.Open(testkit.WriteTree(t, archive), source.Packing{})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// expectObstacle wants no obstacle if why is empty.
func expectObstacle(t *testing.T, got *Obstacle, why string) {
	t.Helper()
	if (got == nil) != (why == "") || got != nil && !strings.Contains(got.Why, why) {
		t.Errorf("got %+v, want %q", got, why)
	}
}

func TestObstaclesInFiles(t *testing.T) {
	const (
		top       = "-- app/kustomization.yaml --\n"
		remote    = "resources: [https://example.invalid/a.yaml]\n"
		flux      = "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux}}\n"
		encrypted = "-- app/secret --\na: ENC[AES256_GCM,data:YQ==,type:str]\nsops:\n  mac: ENC[AES256_GCM,data:YQ==,type:str]\n"
	)
	for name, test := range map[string]struct{ files, why string }{
		"a URL":                     {top + "namespace: a\n" + remote, "app/kustomization.yaml:2 names a remote base"},
		"a repository":              {top + "resources: [github.com/a/b]\n", "remote base"},
		"a file that looks like it": {top + "resources: [a@b.yaml]\n-- app/a@b.yaml --\nkind: A\n", ""},
		"a URL in a base":           {top + "resources: [../base]\n-- base/kustomization.yml --\n" + remote, "base/kustomization.yml:1"},
		"a URL in a component":      {top + "namespace: a\n-- extra/Kustomization --\n" + remote, "extra/Kustomization:1"},
		"a URL in a folder below":   {"-- app/deep/kustomization.yaml --\n" + remote, "app/deep/kustomization.yaml:1"},
		"a URL in an unused folder": {top + "resources: []\n-- app/deep/kustomization.yaml --\n" + remote, ""},
		"a URL in an ignored one":   {"-- .sourceignore --\ndeep\n-- app/deep/kustomization.yaml --\n" + remote, ""},
		"a cycle":                   {top + "resources: [../base]\n-- base/kustomization.yaml --\nresources: [../app]\n", ""},
		"a missing file":            {top + "resources: [none.yaml]\n", ""},
		"an encrypted resource":     {top + "resources: [secret]\n" + encrypted, ""},
		"an encrypted patch":        {top + "patches: [{path: secret}]\n" + encrypted, "decrypts before the build"},
		"an encrypted envs file":    {top + "secretGenerator: [{name: s, envs: [secret]}]\n" + encrypted, "decrypts before the build"},
		"a hashed Secret":           {top + "secretGenerator: [{name: s, files: [secret]}]\n" + encrypted, "gives the Secret its name"},
		"a Secret without a hash":   {top + "secretGenerator: [{name: s, files: [secret], options: {disableNameSuffixHash: true}}]\n" + encrypted, ""},
		"no hash for any Secret":    {top + "generatorOptions: {disableNameSuffixHash: true}\nsecretGenerator: [{name: s, files: [secret]}]\n" + encrypted, ""},
		"Flux before another":       {"-- app/all.yml --\n" + flux + "---\nkind: A\n", "it installs Flux (FluxInstance/flux)"},
		"Flux in no manifest":       {"-- app/all.txt --\n" + flux, ""},
	} {
		t.Run(name, func(t *testing.T) {
			k := yamledit.FirstRoot(kustomization("path: ./app, components: [../extra]"))
			expectObstacle(t, inFiles(t.Context(), k, open(t, test.files)), test.why)
		})
	}
}

func TestWhatInstallsFluxOrTheSidecar(t *testing.T) {
	withImage := func(name, image string) string {
		return "kind: Deployment, metadata: {name: " + name + "}, spec: {template: {spec: {containers: [{image: '" + image + "'}]}}}"
	}
	for object, want := range map[string]string{
		withImage("kustomize-controller", "a"):                                 "Flux",
		withImage("shard", "example.com:5000/fluxcd/kustomize-controller:v1"):  "Flux",
		withImage("kustomize-controller", "example.com/flux-transform:1"):      theSidecar,
		withImage("flux-exporter", "example.com/flux2/exporter"):               "",
		"kind: HelmRelease, spec: {chart: {spec: {chart: ./charts/flux2}}}":    "Flux",
		"kind: HelmRelease, spec: {chartRef: {name: flux-operator}}":           "Flux",
		"kind: OCIRepository, spec: {url: 'oci://example.com/flux-transform'}": theSidecar,
		"kind: CustomResourceDefinition, spec: {group: flux-transform.dev}":    theSidecar,
		"kind: ResourceSet, spec: {resources: [{kind: FluxInstance}, {}]}":     "Flux",
		"kind: ConfigMap, metadata: {name: kustomize-controller}":              "",
	} {
		if got := installs(yamledit.FirstRoot("{" + object + "}")); got != want {
			t.Errorf("%s: got %q, want %q", object, got, want)
		}
	}
}

func TestWhatMigrateRefuses(t *testing.T) {
	plain := kustomization(fromGit)
	for text, want := range map[string]string{
		plain: "",
		strings.Replace(plain, "/v1", "/v1beta2", 1):                              "only version v1",
		strings.Replace(plain, "spec:", "sops: {mac: a}, spec:", 1):               "encrypted with SOPS",
		strings.Replace(plain, "name: a, ", "", 1):                                "lacks its name",
		"apiVersion: v1\nkind: List\nitems:\n- " + plain:                          "an item of a list",
		kustomization("sourceRef: {name: git}"):                                   "lacks the kind or the name of its source",
		kustomization(fromGit + ", patchesJson6902: []"):                          "has no patchesStrategicMerge or patchesJson6902",
		kustomization("sourceRef: {kind: ExternalArtifact, name: a}"):             "migrated already",
		kustomization("sourceRef: {kind: ExternalArtifact, name: a-transformed}"): "migrated already",
		kustomization("sourceRef: {kind: ExternalArtifact, name: b}"):             "",
	} {
		manifests, unread := walk.ParseManifests("a.yaml", text)
		if len(manifests) != 1 {
			t.Fatalf("%s gives %v", text, unread)
		}
		if faults := check(manifests[0].Kustomization); faults.Failed() != (want != "") || want != "" && !strings.Contains(faults[0].Message, want) {
			t.Errorf("%sgives %v, want %q", text, faults, want)
		}
	}
}

func TestThePlanForAChild(t *testing.T) {
	taken := func(names ...string) Installation {
		return Installation{IsTaken: func(artifact kube.Ref, _ string) bool { return slices.Contains(names, artifact.Name) }}
	}
	strict := Installation{RefusesOtherNamespaces: true, RefusesSecrets: true, Namespace: "team"}
	for name, test := range map[string]struct {
		installation      Installation
		spec, suffix, why string
	}{
		"a free name":              {strict, fromGit, "", ""},
		"a name that is taken":     {taken("a"), fromGit, otherName, ""},
		"the name of its source":   {strict, "sourceRef: {kind: ExternalArtifact, name: a}", otherName, ""},
		"no name":                  {taken("a", "a-transformed"), fromGit, "", "other artifacts have its name"},
		"an unwatched namespace":   {Installation{Namespace: "other"}, fromGit, "", "does not watch"},
		"its own namespace":        {strict, "sourceRef: {kind: GitRepository, name: git, namespace: team}", "", ""},
		"a foreign dependency":     {strict, fromGit + ", dependsOn: [{name: b, namespace: other}]", "", "another namespace"},
		"one that is not copied":   {strict, fromGit + ", dependsOn: [{name: b, namespace: other, readyExpr: 'true'}]", "", ""},
		"a Secret":                 {strict, fromGit + ", postBuild: {substituteFrom: [{kind: Secret, name: s}]}", "", "from a Secret"},
		"the parent's own files":   {strict, fromGit + ", path: remote", "", "remote base"},
		"that path in other files": {strict, "sourceRef: {kind: Bucket, name: git}, path: remote", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			parent := Parent{
				Installation: test.installation, Spec: yamledit.FirstRoot(fromGit), Namespace: "team",
				Files: open(t, "-- kustomization.yaml --\nresources: []\n-- remote/kustomization.yaml --\nresources: [https://example.invalid/a.yaml]\n"),
			}
			suffix, obstacle := parent.plan(t.Context(), yamledit.FirstRoot(kustomization(test.spec)))
			if expectObstacle(t, obstacle, test.why); suffix != test.suffix {
				t.Errorf("the suffix is %q, want %q", suffix, test.suffix)
			}
		})
	}
}
