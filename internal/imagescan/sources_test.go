package imagescan

import (
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

func sourceOf(kind, spec string) string {
	return "{apiVersion: source.toolkit.fluxcd.io/v1, kind: " + kind + ", spec: {" + spec + "}}"
}

func operatorObject(kind, spec string) string {
	return "{apiVersion: fluxcd.controlplane.io/v1, kind: " + kind + ", spec: {" + spec + "}}"
}

// templateOf returns a ResourceSet whose template is not YAML.
func templateOf(kind, url string) string {
	text := "<<- range inputs >>\n# images\napiVersion: source.toolkit.fluxcd.io/v1\nkind: " + kind + "\nspec:\n  url: " + url + "\n"
	return operatorObject("ResourceSet", "resourcesTemplate: "+yamledit.Quote(text))
}

func TestKindOfReference(t *testing.T) {
	for text, want := range map[string]images.Kind{
		sourceOf("OCIRepository", "url: 'oci://a.test/b'"):  images.Artifact,
		sourceOf("HelmRepository", "url: 'oci://a.test/b'"): images.ChartRepository,
		sourceOf("HelmRepository", "url: 'https://a.test'"): images.ChartRepository,
		templateOf("OCIRepository", "oci://a.test/b"):       images.Artifact,
		templateOf("HelmRepository", "oci://a.test/b"):      images.ChartRepository,
		templateOf("HelmRepository", "https://a.test"):      images.ChartRepository,

		operatorObject("ResourceSet", "resources: ["+sourceOf("OCIRepository", "url: 'oci://a.test/b'")+"]"):         images.Artifact,
		operatorObject("FluxInstance", "sync: {url: 'oci://a.test/b'}"):                                              images.Artifact,
		operatorObject("FluxInstance", "distribution: {registry: a.test/b}"):                                         "",
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {chart: {spec: {url: 'oci://a.test/b'}}}}": images.Artifact,
		"{apiVersion: example.test/v1, kind: Widget, spec: {plugin: 'oci://a.test/b:1'}}":                            images.Artifact,
		"{apiVersion: example.test/v1, kind: Widget, spec: {image: {url: 'a.test/b:1'}}}":                            "",
	} {
		var got []images.Kind
		scanner := Scanner{Visit: func(site Site) (images.Destination, bool) {
			got = append(got, site.Kind)
			return images.Destination{}, false
		}}
		root := yamledit.FirstRoot(text)
		if err := scanner.Scan(root, kube.TypeOf(root), true); err != nil || !slices.Equal(got, []images.Kind{want}) {
			t.Errorf("%s\ngot %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestWhatAFluxInstancePulls(t *testing.T) {
	for spec, want := range map[string][]found{
		"sync: {url: 'oci://a.test/b', ref: v1}":       {{"a.test/b:v1", Whole, nil}},
		"sync: {url: 'oci://a.test/b/'}":               {{"a.test/b", Repository, nil}},
		"sync: {url: 'https://a.test/b', ref: main}":   nil,
		"sync: {url: 'oci://a.test/b', pullSecret: a}": {{"a.test/b", Repository, keepsLogin}},
		"sync: {url: 'oci://${HOST}/b'}":               {{"${HOST}/b", Repository, unresolved}},
		"distribution: {artifact: 'oci://a.test/b:1'}": {{"a.test/b:1", Whole, nil}},
	} {
		checkSites(t, Scanner{OCISources: true}, operatorObject("FluxInstance", spec), want...)
	}
}

func TestWhyAnHTTPRepositoryStays(t *testing.T) {
	repository := func(url string) string { return sourceOf("HelmRepository", "url: '"+url+"'") }
	moving := Scanner{HTTPCharts: true, Removes: func([]*yamledit.Node) {}}
	for _, c := range []struct {
		scanner Scanner
		text    string
		want    found
	}{
		{moving, repository("https://user:secret@a.test/b/"), found{"https://a.test/b", Registry, nil}},
		{Scanner{}, repository("https://a.test"), found{"https://a.test", Registry, httpSource}},
		{Scanner{OCISources: true}, repository("https://a.test"), found{"https://a.test", Registry, staysOutside}},
		{moving, repository("https://a.test/${TEAM}"), found{"https://a.test/${TEAM}", Registry, hasTemplate}},
		{moving, repository("https://a.test?token=secret"), found{"https://a.test", Registry, hasQuery}},
		{Scanner{HTTPCharts: true}, repository("https://a.test"), found{"https://a.test", Registry, keepsType}},
		{moving, templateOf("HelmRepository", "https://a.test"), found{"https://a.test", Registry, keepsType}},
	} {
		checkSites(t, c.scanner, c.text, c.want)
	}
	checkSites(t, moving, sourceOf("OCIRepository", "url: 'https://a.test'"))
	checkSites(t, moving, templateOf("GitRepository", "https://a.test"))
}

func TestASourceKeepsItsLoginOnlyOnItsOwnHost(t *testing.T) {
	for _, c := range []struct {
		url, mirror string
		keeps       bool
	}{
		{"oci://a.test/b", "a.test/mirror", true},
		{"oci://index.docker.io/b", "docker.io/mirror", true},
		{"https://user@A.test/b", "a.test/mirror", true},
		{"oci://[::1]:5000/b", "[::1]:5000/mirror", true},
		{"oci://a.test/b", "m.test", false},
		{"oci://a.test/b", "a.test:5000", false},
		{"oci://[::1]:5000/b", "[::2]:5000", false},
		{"https://m.test@a.test/b", "m.test/mirror", false},
	} {
		mirror, err := images.New(images.Options{Registry: c.mirror})
		if err != nil {
			t.Fatal(err)
		}
		scanner := Scanner{OCISources: true, HTTPCharts: true, Removes: func([]*yamledit.Node) {}, Visit: func(site Site) (images.Destination, bool) {
			move := site.MoveTo(mirror)
			return move.Destination, move.Left == nil
		}}
		root := yamledit.FirstRoot(sourceOf("HelmRepository", "secretRef: {name: own}, url: '"+c.url+"'"))
		err = scanner.Scan(root, kube.TypeOf(root), true)
		if err != nil || root.Get("spec", "url").Text() == c.url || (root.Get("spec", "secretRef") != nil) != c.keeps {
			t.Errorf("%s to %s: got %s and %v", c.url, c.mirror, root, err)
		}
	}
}
