package transform_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

const helmRepository = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\n"

func TestAnHTTPRepositoryBecomesOneOfOCI(t *testing.T) {
	const (
		url   = "«https://a.test→oci://m.test/a.test»"
		set   = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nspec:\n  resourcesTemplate: |\n"
		inner = "    apiVersion: source.toolkit.fluxcd.io/v1\n    kind: HelmRepository\n    spec:\n"
	)
	for name, c := range map[string]struct{ text, rules string }{
		"block":           {helmRepository + "spec:\n  url: " + url + " # c\n«→  type: oci\n»", ""},
		"CRLF":            {strings.ReplaceAll(helmRepository+"spec:\n  url: "+url+"\n«→  type: oci\n»", "\n", "\r\n"), ""},
		"flow":            {helmRepository + "spec: {«→type: oci, »url: '" + url + "'}\n", ""},
		"with a type":     {helmRepository + "spec:\n  type: «default→oci»\n  url: " + url + "\n", ""},
		"login last":      {helmRepository + "spec:\n  url: " + url + "\n«  secretRef:\n    name: a\n  passCredentials: true\n→  type: oci\n»", "source-login"},
		"login first":     {helmRepository + "spec: {«secretRef: {name: a}→type: oci», url: " + url + "}\n", "source-login"},
		"login in a URL":  {helmRepository + "spec:\n  type: oci\n  url: «https://u:hunter2@a.test/b/→oci://m.test/a.test/b»\n", ""},
		"overridden":      {helmRepository + "spec:\n  url: https://skipped.test\n  <<: {url: " + url + "}\n", ""},
		"in the mirror":   {helmRepository + "spec:\n  url: oci://m.test/a.test\n  type: oci\n  secretRef: {name: a}\n", ""},
		"on its host":     {helmRepository + "spec:\n  url: https://m.test/chartrepo/a\n", ""},
		"of OCI":          {helmRepository + "spec:\n  url: oci://ghcr.io/a\n  type: oci\n", ""},
		"opts out":        {helmRepository + "metadata: {annotations: {flux-transform.dev/images: disabled}}\nspec:\n  url: https://a.test\n", ""},
		"a query":         {helmRepository + "spec:\n  url: https://a.test/b?sig=hunter2\n", "image-left"},
		"a placeholder":   {helmRepository + "spec:\n  url: https://u:hunter2@a.test/${B}\n", "image-left"},
		"YAML in a text":  {set + inner + "      url: " + url + "\n«→      type: oci\n»", ""},
		"in a template":   {set + "    <<- if inputs.on >>\n" + inner + "      url: https://a.test\n    <<- end >>\n", "image-left"},
		"of another kind": {"apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nspec:\n  url: https://a.test/b\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			options := transform.Options{Images: images.Options{Registry: "m.test", HTTPCharts: true, SkipImage: []string{"skipped.test"}}}
			result := checkMarkedTree(t, options, "-- in.yaml --\n"+c.text)
			if rulesOf(result) != c.rules {
				t.Errorf("got %v, want %q", result.Diagnostics, c.rules)
			}
			said := fmt.Sprintf("%#v", []any{result.Diagnostics, result.Images, result.Changes})
			if strings.Contains(said, "hunter2") {
				t.Errorf("the credential is in %s", said)
			}
			checkMarkedTree(t, options, "-- in.yaml --\n"+string(result.Files[0].Data))
		})
	}
}

func TestAnHTTPRepositoryThatStaysIsListed(t *testing.T) {
	for rules, options := range map[string][]images.Options{
		"image-left": {{Registry: "m.test", OCISources: true}},
		"": {
			{Registry: "m.test"},
			{Registry: "m.test", OCISources: true, SkipImage: []string{"https://a.test/*"}},
			{Mirror: map[string]string{"ghcr.io": "m.test"}, OCISources: true},
			{Mirror: map[string]string{"ghcr.io": "m.test"}, HTTPCharts: true},
		},
	} {
		for _, o := range options {
			result := checkMarkedTree(t, transform.Options{Images: o}, "-- in.yaml --\n"+helmRepository+"spec: {url: https://a.test/}\n")
			if found := result.Images; rulesOf(result) != rules || len(found) != 1 || found[0].Reference != "https://a.test" || found[0].Left == "" {
				t.Errorf("%+v gives %+v and %v", o, found, result.Diagnostics)
			}
		}
	}
}
