package job_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/job"
)

func TestAnImageThatLeavesAPatternIsWarnedOf(t *testing.T) {
	object := func(apiVersion, kind, spec string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: p}, spec: {%s}}", apiVersion, kind, spec)
	}
	kyverno := func(rule string) string { return object("kyverno.io/v1", "ClusterPolicy", "rules: [{"+rule+"}]") }
	verify := func(patterns string) string { return kyverno("verifyImages: [{imageReferences: [" + patterns + "]}]") }
	allow := func(pattern string) string {
		return kyverno("validate: {pattern: {spec: {containers: [{image: '" + pattern + "'}]}}}")
	}
	sigstore := func(images string) string {
		return object("policy.sigstore.dev/v1beta1", "ClusterImagePolicy", "images: ["+images+"]")
	}
	gatekeeper := func(parameters string) string {
		return object("constraints.gatekeeper.sh/v1beta1", "K8sAllowedRepos", "parameters: {"+parameters+"}")
	}
	const web = "ghcr.io/acme/web:1"
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, test := range []struct{ policy, image, warned string }{
		{verify("'ghcr.io/acme/*'"), web, "ghcr.io/acme/*"},
		{verify("'ghcr.io/acme/web:1', 'quay.io/*'"), web, web},
		{verify("'docker.io/nginx:*'"), "nginx", "docker.io/nginx:*"},
		{verify("'ghcr.io/acme/web:?'"), web, "ghcr.io/acme/web:?"},
		{verify("'ghcr.io/acme/*', 'm.test/acme/*'"), web, ""},
		{verify("'*'"), web, ""},
		{verify("'*/acme/*'"), web, ""},
		{verify("'quay.io/*'"), "quay.io/kept:1", ""},
		{kyverno("verifyImages: [{imageReferences: ['ghcr.io/*']}, {imageReferences: ['*']}]"), web, "ghcr.io/*"},
		{kyverno("verifyImages: [{image: 'ghcr.io/*'}]"), web, "ghcr.io/*"},
		{kyverno("verifyImages: [{imageReferences: ['*'], skipImageReferences: ['ghcr.io/*']}]"), web, "ghcr.io/*"},
		{kyverno("validate: {podSecurity: {exclude: [{images: ['ghcr.io/*']}]}}"), web, "ghcr.io/*"},
		{kyverno("mutate: {patchStrategicMerge: {spec: {containers: [{<(image): 'ghcr.io/*'}]}}}"), web, "ghcr.io/*"},
		{kyverno("validate: {foreach: [{pattern: {image: 'quay.io/* | ghcr.io/*'}}]}"), web, "ghcr.io/*"},
		{allow("quay.io/* | ghcr.io/*"), web, "quay.io/* | ghcr.io/*"},
		{allow("m.test/* | ghcr.io/*"), web, ""},
		{allow("!*:latest"), "nginx", ""},
		{allow("*:*"), web, ""},
		{object("policies.kyverno.io/v1", "ImageValidatingPolicy", "matchImageReferences: [{glob: 'ghcr.io/*'}]"), web, "ghcr.io/*"},
		{sigstore("{glob: 'ghcr.io/**'}"), web, "ghcr.io/**"},
		{sigstore("{glob: 'ghcr.io/*'}"), web, ""},
		{sigstore("{glob: '*'}"), "nginx:1", "*"},
		{sigstore("{glob: '**'}"), "nginx:1", ""},
		{sigstore("{glob: 'index.docker.io/library/nginx@*'}"), "nginx:1" + digest, "index.docker.io/library/nginx@*"},
		{sigstore("{glob: 'ghcr.io/**'}, {glob: 'm.test/**'}"), web, ""},
		{gatekeeper("repos: [ghcr.io/acme/]"), web, "ghcr.io/acme/"},
		{gatekeeper("repos: [ghcr.io/acme/, m.test/]"), web, ""},
		{gatekeeper("repos: [ghcr.io/acme/web, m.test/acme/web]"), web, ""},
		{gatekeeper("exemptImages: ['ghcr.io/acme/web:1']"), web, web},
	} {
		input := test.policy + "\n---\n" + object("v1", "Pod", "containers: [{image: '"+test.image+"'}]")
		request := job.Request{Host: job.Host{Stdin: strings.NewReader(input)}, Settings: config.Settings{Mode: config.Render, Path: []string{"-"}}}
		request.Settings.Images.Registry, request.Settings.Images.SkipImage = "m.test", []string{"quay.io/kept"}
		result := job.Run(t.Context(), request)
		var patterns []string
		for _, d := range result.Diagnostics {
			pattern, _, _ := strings.Cut(strings.TrimPrefix(d.Message, "the pattern "), " matches "+test.image)
			patterns = append(patterns, pattern)
			if d.Rule != rules.PolicyPattern || d.Line != 1 {
				t.Errorf("unwanted %v", d)
			}
		}
		if warned := strings.Join(patterns, ""); warned != test.warned || !strings.HasPrefix(string(result.Stream), test.policy) {
			t.Errorf("%s: warned of %q, want %q, and wrote\n%s", test.policy, warned, test.warned, result.Stream)
		}
	}
}
