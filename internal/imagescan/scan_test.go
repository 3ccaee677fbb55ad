package imagescan

import (
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// found is a site without its place.
type found struct {
	reference string
	form      Form
	left      *Reason
}

func checkSites(t *testing.T, scanner Scanner, text string, want ...found) {
	t.Helper()
	root := yamledit.FirstRoot(text)
	if root == nil {
		t.Fatalf("not YAML: %s", text)
	}
	var got []found
	scanner.Visit = func(site Site) (images.Destination, bool) {
		got = append(got, found{site.Reference, site.Form, site.Left})
		return images.Destination{}, false
	}
	if err := scanner.Scan(root, kube.TypeOf(root), true); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s\ngot  %v, %v\nwant %v", text, got, err, want)
	}
}

func TestWhatIsFoundInAnyKind(t *testing.T) {
	for spec, want := range map[string][]found{
		// The place says that it is an image.
		"{initContainers: [{image: tool}]}":            {{"tool", Whole, nil}},
		"{runner: {image: tool, command: [run]}}":      {{"tool", Whole, nil}},
		"{volumes: [{image: {reference: data}}]}":      {{"data", Whole, nil}},
		"{proxyImage: 'a/b:1'}":                        {{"a/b:1", Whole, nil}},
		"{coreDNSImage: 'a/b:1'}":                      {{"a/b:1", Whole, nil}},
		"{image: redis}":                               {{"redis", Whole, nil}},
		"{image: a/b, imageTag: '1'}":                  {{"a/b:1", Whole, nil}},
		"{args: [--helper-image, 'a/b:1']}":            {{"a/b:1", Whole, nil}},
		"{args: ['--images=a/b:1,a/c:2']}":             {{"a/b:1", Whole, nil}, {"a/c:2", Whole, nil}},
		"{env: [{name: AGENT_IMAGE, value: a/b}]}":     {{"a/b", Whole, nil}},
		"{config: '{\"image\": \"a/b:1\"}'}":           {{"a/b:1", Whole, nil}},
		"{env: [{name: A, value: 'a.test/b:1'}]}":      {{"a.test/b:1", Whole, nil}},
		"{engine: 'docker://a/b:1'}":                   {{"a/b:1", Whole, nil}},
		"{containers: [{image: 'ghcr.io/a:{{ t }}'}]}": {{"ghcr.io/a:{{ t }}", Whole, nil}},

		// It is no image.
		"{engine: acme/tool}":                           nil,
		"{image: logo.png}":                             nil,
		"{image: ami-0abc}":                             nil,
		"{description: 'ghcr.io/a/b:1'}":                nil,
		"{labels: {image: 'ghcr.io/a/b:1'}}":            nil,
		"{env: [{name: CACHE, value: 'redis:6379'}]}":   nil,
		"{env: [{name: DB_HOST, value: 'a.test/b:1'}]}": nil,

		// It is left.
		"{image: tool}":                                      {{"tool", Whole, ambiguous}},
		"{engine: 'a.test/b:1'}":                             {{"a.test/b:1", Whole, ambiguous}},
		"{vm: {image: a/b, tag: '1'}}":                       {{"a/b:1", Whole, ambiguous}},
		"{containers: [{image: auto}]}":                      {{"auto", Whole, injected}},
		"{containers: [{image: '{{ image }}'}]}":             {{"{{ image }}", Whole, wholeValue}},
		"{containers: [{image: '${HOST}/a:1'}]}":             {{"${HOST}/a:1", Whole, unresolved}},
		"{containers: [{image: 'a::1'}]}":                    {{"a::1", Whole, invalid}},
		"{containers: [{image: a, imagePullPolicy: Never}]}": {{"a", Whole, neverPulled}},
		"{output: {image: 'ghcr.io/a/b:1'}}":                 {{"ghcr.io/a/b:1", Whole, pushed}},
		"{args: ['--destination=ghcr.io/a/b:1']}":            {{"ghcr.io/a/b:1", Whole, pushed}},
		"{command: [crane, copy], args: ['ghcr.io/a/b:1']}":  {{"ghcr.io/a/b:1", Whole, perhapsPush}},
		"{allowedImages: ['ghcr.io/a/b:1']}":                 {{"ghcr.io/a/b:1", Whole, policy}},
		"{validate: {image: 'ghcr.io/a/*'}}":                 {{"ghcr.io/a/*", Whole, policy}},
		"{script: 'docker run ghcr.io/a/b:1 --help'}":        {{"ghcr.io/a/b:1", Whole, insideText}},
		"{engine: 'oci://ghcr.io/a/b:1'}":                    {{"ghcr.io/a/b:1", Whole, artifact}},
		"{params: [{name: t, default: 'ghcr.io/a/b:1'}], steps: [{image: 'x.test/$(params.t)'}]}": {
			{"ghcr.io/a/b:1", Whole, fragment}, {"x.test/$(params.t)", Whole, nil},
		},
	} {
		checkSites(t, Scanner{}, "apiVersion: example.test/v1\nkind: Widget\nspec: "+spec, want...)
	}
}

func TestWhatIsFoundInHelmValues(t *testing.T) {
	for values, want := range map[string][]found{
		"{image: {registry: a.test, repository: b/c, tag: '1'}}":                {{"a.test/b/c:1", Whole, nil}},
		"{image: {repository: a.test/b}}":                                       {{"a.test/b", Repository, nil}},
		"{image: {repository: a.test/b, tag: '1', digest: 'sha256:00'}}":        {{"a.test/b:1@sha256:00", Whole, nil}},
		"{driver: {repository: nvcr.io/nvidia, image: driver, version: '5'}}":   {{"nvcr.io/nvidia/driver:5", Whole, nil}},
		"{image: {repository: b/c, tag: '1'}}":                                  {{"b/c:1", Whole, hostless}},
		"{global: {imageRegistry: a.test}, image: {repository: b/c, tag: '1'}}": {{"a.test", Registry, nil}, {"a.test/b/c:1", Whole, nil}},
		"{global: {imageRegistry: a.test}, proxyImage: 'b/c:1'}":                {{"a.test", Registry, nil}, {"b/c:1", Whole, underGlobal}},
		"{global: {imageRegistry: '${HOST}'}}":                                  {{"${HOST}", Registry, unresolved}},
		"{plugins: {registry: ghcr.io/a}}":                                      {{"ghcr.io/a", Registry, loneRegistry}},
		"{selector: {image: 'a.test/b:1'}}":                                     {{"a.test/b:1", Whole, nil}},
		"{git: {repository: a.test/b}}":                                         nil,
	} {
		checkSites(t, Scanner{}, "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  values: "+values, want...)
	}
}

func TestReferencesInParts(t *testing.T) {
	hub := found{"docker.io/mesh", Registry, nil}
	for spec, want := range map[string][]found{
		// A hub goes before the plain names below it.
		"{global: {hub: docker.io/mesh, tag: '1', proxy: {image: proxy}}}":                {hub, {"docker.io/mesh/proxy:1", Whole, nil}},
		"{global: {hub: docker.io/mesh, tag: '1'}, cni: {hub: '', tag: '2', image: cni}}": {hub, {"docker.io/mesh/cni:2", Whole, nil}},
		"{hub: a.test/mesh, tag: '1', variant: slim, image: cni}":                         {{"a.test/mesh", Registry, nil}, {"a.test/mesh/cni:1-slim", Whole, nil}},
		"{hub: docker.io/mesh, image: cni}":                                               {hub, {"docker.io/mesh/cni", Repository, nil}},
		"{hub: docker.io/mesh, tag: '1', cache: {image: redis}}":                          {hub, {"redis", Whole, underGlobal}},
		"{hub: docker.io/mesh, tag: '1', containers: [{image: tool}]}":                    {hub, {"tool", Whole, nil}},
		"{hub: docker.io/mesh, tag: '1', proxy: {image: 'a.test/b:2'}}":                   {hub, {"a.test/b:2", Whole, nil}},

		// The tag is in another field, variable or flag.
		"{proxyImage: a.test/b, proxyTag: '1', initImage: a.test/c, initImageTag: '2', tag: '3'}": {{"a.test/b:1", Whole, nil}, {"a.test/c:2", Whole, nil}},
		"{env: [{name: AGENT_IMAGE, value: a.test/b}, {name: AGENT_VERSION, value: '1'}]}":        {{"a.test/b:1", Whole, nil}},
		"{args: [--agent-image=a.test/b, --agent-image-tag, '1']}":                                {{"a.test/b:1", Whole, nil}},
		"{env: [{name: AGENT_IMAGE, value: a.test/b}, {name: VERSION, value: '1'}]}":              {{"a.test/b", Whole, nil}},
		"{image: a.test/b, kubeVersion: '1'}":                                                     {{"a.test/b", Whole, nil}},

		// The tag is not known.
		"{image: {name: ghcr.io/a/b, version: ''}}":                                    {{"ghcr.io/a/b", Repository, nil}},
		"{image: a.test/b, tag: ''}":                                                   {{"a.test/b", Repository, nil}},
		"{baseImage: a.test/b}":                                                        {{"a.test/b", Repository, nil}},
		"{agentImage: a.test/b, agentVersion: '>= 1'}":                                 {{"a.test/b", Repository, nil}},
		"{env: [{name: AGENT_IMAGE, value: a.test/b}, {name: IMAGE_TAG, value: '1'}]}": {{"a.test/b", Repository, nil}},

		// The repository is only an account.
		"{image: {registry: quay.io, repository: acme, name: operator, tag: '1'}}": {{"quay.io/acme/operator:1", Whole, nil}},
		"{image: {repository: docker.io/acme, name: operator, tag: '1'}}":          {{"docker.io/acme/operator:1", Whole, nil}},
		"{image: {repository: a.test/acme, name: operator, tag: '1'}}":             {{"a.test/acme", Repository, nil}},
		"{image: {repository: quay.io/acme, tag: '1'}}":                            {{"quay.io/acme", Repository, nil}},
		"{image: {repository: docker.io/redis, name: cache, tag: '1'}}":            {{"docker.io/redis:1", Whole, nil}},

		// The name lacks its repository.
		"{image: {name: redis, tag: '1'}}":                        {{"redis:1", Whole, hostless}},
		"{guest: {image: driver, imagePullPolicy: Always}}":       {{"driver", Whole, bareName}},
		"{guest: {repository: '', image: driver, args: [a]}}":     {{"driver", Whole, bareName}},
		"{guest: {image: 'driver:1', imagePullPolicy: Always}}":   {{"driver:1", Whole, nil}},
		"{guest: {image: ubuntu, imagePullPolicy: IfNotPresent}}": {{"ubuntu", Whole, nil}},

		// It is a path into an object.
		"{image: [status, node]}":                 nil,
		"{labelsFromPath: {image: [a, running]}}": nil,
		"{image: status.image}":                   nil,
		"{images: [redis]}":                       {{"redis", Whole, nil}},
	} {
		checkSites(t, Scanner{}, "apiVersion: example.test/v1\nkind: Widget\nspec: "+spec, want...)
	}
}

func TestWhatASourcePulls(t *testing.T) {
	const (
		head     = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nspec:\n  url: oci://a.test/b\n"
		template = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nspec:\n  resourcesTemplate: |\n    <<- range inputs >>\n" +
			"    apiVersion: source.toolkit.fluxcd.io/v1\n    kind: HelmRepository\n    spec:\n      url: oci://ghcr.io/b\n"
	)
	for text, want := range map[string]found{
		head + "  ref: {tag: '1'}":                      {"a.test/b:1", Whole, nil},
		head + "  ref: {tag: '1', semver: 1.x}":         {"a.test/b", Repository, nil},
		head + "  ref: {semver: 1.x, digest: sha256:0}": {"a.test/b@sha256:0", Whole, nil},
		head + "  interval: 1m":                         {"a.test/b", Whole, nil},
		head:                                            {"a.test/b", Repository, nil},
		head + "  provider: generic":                    {"a.test/b", Repository, nil},
		head + "  provider: aws":                        {"a.test/b", Repository, keepsLogin},

		template: {"ghcr.io/b", Registry, nil},
		template + "      secretRef: {name: a}\n":                                         {"ghcr.io/b", Registry, keepsLogin},
		template + "      verify:\n        secretRef: {name: a}\n":                        {"ghcr.io/b", Registry, nil},
		template + "    ---\n    apiVersion: v1\n    spec:\n      secretRef: {name: a}\n": {"ghcr.io/b", Registry, nil},
	} {
		checkSites(t, Scanner{OCISources: true}, text, want)
	}
	checkSites(t, Scanner{}, head, found{"a.test/b", Repository, ociSource})
}

func TestImagePaths(t *testing.T) {
	const widget = "apiVersion: example.test/v1\nkind: Widget\nspec: {parts: [{engine: tool}], a.b: other}"
	for path, want := range map[string][]found{
		"Widget:spec.parts[].engine":    {{"tool", Whole, nil}},
		"Widget:$.spec.parts[*].engine": {{"tool", Whole, nil}},
		"*:spec/*/engine":               {{"tool", Whole, nil}},
		`Widget:spec["a.b"]`:            {{"other", Whole, nil}},
		"Gadget:spec.parts.engine":      nil,
		"Widget:parts.engine":           nil,
	} {
		rules, err := ParseImagePaths([]string{path})
		if err != nil {
			t.Fatal(err)
		}
		checkSites(t, Scanner{Rules: rules}, widget, want...)
	}
	for _, path := range []string{"spec.engine", "Widget:", "Widget:[]", "a.test/Widget:spec", "Widget:spec..engine", "Widget:spec[engine"} {
		if _, err := ParseImagePaths([]string{"Widget:spec.engine", path}); err == nil {
			t.Errorf("%s is accepted", path)
		}
	}
}
