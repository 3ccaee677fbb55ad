package transform_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

func TestAMovedSourceLosesWhatBelongsToItsHost(t *testing.T) {
	const (
		charts   = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\n"
		artifact = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\n"
		set      = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nspec:\n"
		release  = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  chart:\n    kind: OCIRepository\n    spec:\n"
		instance = "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nspec:\n"
		inner    = "    apiVersion: source.toolkit.fluxcd.io/v1\n    kind: OCIRepository\n    spec:\n"
	)
	for name, c := range map[string]struct{ text, rules string }{
		"all fields": {artifact + "spec:\n«  secretRef:\n    name: a\n  insecure: true\n→»  url: oci://«ghcr.io→m.test»/a/b\n«  provider: aws\n  certSecretRef: {name: a}\n→»" +
			"  serviceAccountName: a\n  proxySecretRef: {name: a}\n  verify: {provider: cosign, secretRef: {name: key}}\n", "source-login"},
		// The chart's URL does not show which images a release runs.
		"in a release": {release + "      url: oci://«ghcr.io→m.test»/a/b\n«      secretRef: {name: a}\n→»", "image-left source-login"},
		"in a FluxInstance": {instance + "  distribution:\n    artifact: oci://«ghcr.io→m.test»/a/b:1\n«    artifactPullSecret: a\n→»    imagePullSecret: b\n" +
			"  sync: {kind: OCIRepository, url: oci://«ghcr.io→m.test»/a/c, ref: latest«, pullSecret: a, provider: aws→»}\n", "source-login source-login"},
		"a sync from Git":   {instance + "  sync: {kind: GitRepository, url: https://ghcr.io/a/c, pullSecret: a}\n", ""},
		"on one line":       {charts + "spec: {«secretRef: {name: a}, →»url: 'oci://«ghcr.io→m.test»/a'«, passCredentials: true, provider: gcp→»}\n", "source-login"},
		"by a merge key":    {charts + "spec:\n  url: oci://«ghcr.io→m.test»/a\n  <<: {«provider: aws, →»type: oci}\n", "source-login"},
		"neutral values":    {artifact + "spec:\n  url: oci://«ghcr.io→m.test»/a/b\n  provider: generic\n  insecure: false\n  secretRef: null\n", ""},
		"in the mirror":     {charts + "spec:\n  url: oci://m.test/a\n  secretRef: {name: a}\n", ""},
		"on the same host":  {charts + "spec:\n  url: oci://quay.io/«a→copy»\n  secretRef: {name: a}\n", ""},
		"not OCI":           {charts + "spec:\n  url: https://charts.example.com\n  secretRef: {name: a}\n", "image-left"},
		"in a ResourceSet":  {set + "  resources:\n  -\n" + inner + "      url: oci://«ghcr.io→m.test»/a/b\n«      provider: << inputs.provider >>\n→»", "source-login"},
		"in YAML in a text": {set + "  resourcesTemplate: |\n" + inner + "«      secretRef:\n        name: a\n→»      url: oci://«ghcr.io→m.test»/a/b\n", "source-login"},
		"in a template": {set + "  resourcesTemplate: |\n    <<- if inputs.on >>\n" + inner + "      url: oci://ghcr.io/a/b\n      secretRef:\n        name: a\n    ---\n" +
			inner + "      url: oci://«ghcr.io→m.test»/a/c\n      verify:\n        provider: cosign\n    <<- end >>\n", "image-left"},
	} {
		t.Run(name, func(t *testing.T) {
			options := transform.Options{Images: images.Options{Registry: "m.test", Mirror: map[string]string{"quay.io/a": "quay.io/copy"}, OCISources: true}}
			if result := checkMarkedTree(t, options, "-- in.yaml --\n"+c.text); rulesOf(result) != c.rules {
				t.Errorf("got %v, want %q", result.Diagnostics, c.rules)
			}
		})
	}
}
