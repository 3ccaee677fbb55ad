package inventory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/proof"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// rendered returns the inventory of a render of one file, in which ${SECRET} is a secret.
func rendered(t *testing.T, settings config.Settings, text string) Inventory {
	t.Helper()
	settings.Variables = map[string]transform.Variable{"SECRET": {Value: "hunter2", Secret: true}}
	result := fault.Transform(t.Context(), []transform.File{{Name: "a.yaml", Data: []byte(text)}}, settings.Options)
	if err := result.Err(); err != nil {
		t.Fatal(err)
	}
	job := Job{Settings: settings, Outputs: result.Files, Images: result.Images, Changes: result.Changes, Diagnostics: result.Diagnostics}
	return Of(job, proof.Outcome{})
}

// mirroring has a mirror only for o.test.
func mirroring() (settings config.Settings) {
	settings.Images = images.Options{Mirror: map[string]string{"o.test": "m.test"}, SkipImage: []string{"*/skipped"}}
	return settings
}

func manifest(apiVersion, kind, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: a}, spec: {%s}}\n", apiVersion, kind, spec)
}

func source(kind, spec string) string { return manifest("source.toolkit.fluxcd.io/v1", kind, spec) }

func instance(spec string) string { return manifest("fluxcd.controlplane.io/v1", "FluxInstance", spec) }

func pod(image string) string { return manifest("v1", "Pod", "containers: [{image: '"+image+"'}]") }

func widget(spec string) string { return manifest("example.test/v1", "Widget", spec) }

func TestOutside(t *testing.T) {
	for text, want := range map[string]string{
		pod("o.test/a:1"):                     "",
		pod("m.test/a:1"):                     "",
		pod("auto"):                           "",
		pod("redis:7"):                        "{docker.io image redis:7}",
		pod("o.test/skipped:1"):               "{o.test image o.test/skipped:1}",
		pod("b.test/${SECRET}:1"):             "{ image Pod/a}",
		widget("imageRegistry: b.test"):       "{b.test image b.test}",
		widget("image: {url: 'b.test/a:1'}"):  "{b.test image b.test/a:1}",
		widget("allowedImages: ['b.test/*']"): "",

		source("OCIRepository", "url: 'oci://o.test/a', ref: {tag: v1}"): "{o.test OCI artifact o.test/a:v1}",
		source("HelmRepository", "url: 'https://u:p@b.test:8443/a'"):     "{b.test:8443 chart repository https://b.test:8443/a}",
		source("GitRepository", "url: 'ssh://git@b.test/a'"):             "{b.test Git source GitRepository/a}",
		source("GitRepository", "url: 'https://${SECRET}.test/a'"):       "{ Git source GitRepository/a}",
		source("GitRepository", "interval: 1m"):                          "",
		source("Bucket", "endpoint: 'b.test:9000'"):                      "{b.test:9000 Bucket Bucket/a}",
		manifest("example.test/v1", "Bucket", "endpoint: b.test"):        "",
		instance("sync: {kind: GitRepository, url: 'https://b.test/a'}"): "{b.test Git source FluxInstance/a}",
		instance("sync: {kind: Bucket, url: b.test}"):                    "{b.test Bucket FluxInstance/a}",
		instance("sync: {kind: OCIRepository, url: 'oci://b.test/a'}"):   "{b.test OCI artifact b.test/a}",

		strings.Replace(source("Bucket", "endpoint: b.test"), "name: a", "name: '${SECRET}'", 1):                                       "{b.test Bucket Bucket}",
		manifest("fluxcd.controlplane.io/v1", "ResourceSet", "resources: ["+source("HelmRepository", "url: 'https://b.test'")[4:]+"]"): "{b.test chart repository https://b.test}",
	} {
		if got := fmt.Sprint(rendered(t, mirroring(), text).Outside()); got != "["+want+"]" {
			t.Errorf("%sgot %s, want %s", text, got, want)
		}
	}
}

func TestWhatStrictAsksFor(t *testing.T) {
	release := manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "values: {image: 'o.test/a:1'}")
	optOut := func(text string) string {
		return strings.Replace(text, "name: a", "name: a, annotations: {flux-transform.dev/images: disabled}", 1)
	}
	for text, want := range map[string]string{
		pod("o.test/a:1"):         "",
		pod("b.test/skipped:1"):   "",
		optOut(pod("b.test/a:1")): "",
		pod("b.test/a:1"):         "move it with --mirror",
		release:                   "build it with --charts",
		optOut(release):           "",

		source("OCIRepository", "url: 'oci://o.test/a'"):    "move it with --oci-sources",
		source("HelmRepository", "url: 'oci://o.test/a'"):   "move it with --oci-sources",
		source("HelmRepository", "url: 'https://o.test/a'"): "move it with --http-charts",
		source("GitRepository", "url: 'https://o.test/a'"):  "",

		manifest("image.toolkit.fluxcd.io/v1", "ImageRepository", "image: b.test/a"): "",
	} {
		settings := mirroring()
		settings.Strict = true
		faults := rendered(t, settings, text).Unnamed("is not copied")
		if len(faults) != min(1, len(want)) || want != "" && !strings.HasPrefix(faults[0].Fix, want) {
			t.Errorf("%sgot %+v, want a fix with %q", text, faults, want)
		}
	}
}

func TestAnExtraImageSettlesThePartsAboveIt(t *testing.T) {
	for _, c := range []struct {
		spec, extra string
		isSettled   bool
	}{
		{"imageRegistry: o.test", "o.test/a/b:1", true},
		{"imageRegistry: o.test/a", "o.test/a/b:1", true},
		{"imageRegistry: o.test/a", "o.test/ab/c:1", false},
		{"baseImage: o.test/a/b", "o.test/a/b:1", true},
		{"baseImage: o.test/a/b", "o.test/a/c:1", false},
		{"image: 'o.test/a:${SECRET}'", "o.test/a:1", false},
	} {
		settings := mirroring()
		settings.ExtraImage = []string{c.extra}
		in := rendered(t, settings, widget(c.spec))
		faults, named := in.Unnamed("is not copied"), in.Named()
		if (len(faults) == 0) != c.isSettled || len(named) != 1 || named[0].Reference != c.extra {
			t.Errorf("%s with %s: got %v and %v", c.spec, c.extra, named, faults)
		}
	}
}

func TestAChartWithASecretInItsNameIsNotShown(t *testing.T) {
	for _, c := range []struct {
		url, chart, values string
		isSecret           bool
	}{
		{"oci://o.test/a", "web", "${SECRET}", false},
		{"oci://o.test/a", "${SECRET}", "plain", true},
		{"oci://o.test/${SECRET}", "web", "plain", true},
	} {
		settings := mirroring()
		settings.Images.OCISources = true
		in := rendered(t, settings, source("HelmRepository", "type: oci, url: '"+c.url+"'")+manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease",
			"values: {a: '"+c.values+"'}, chart: {spec: {chart: '"+c.chart+"', version: 1.0.0, sourceRef: {kind: HelmRepository, name: a}}}"))
		chart := in.Images[len(in.Images)-1]
		if chart.Kind != images.Chart || chart.Secret != c.isSecret || strings.Contains(fmt.Sprint(in.Images, in.Unnamed("")), "hunter2") {
			t.Errorf("%+v: got %+v", c, in.Images)
		}
	}
}

func TestNamesAreTracedBackThroughASourceTransform(t *testing.T) {
	unit := &walk.Unit{Upstream: []transform.Image{
		{Reference: "o.test/a:1", Mirror: "m.test/a:1"},
		{Reference: "o.test/skipped:1", Left: images.ErrSkipped.Error()},
	}}
	noMirror := images.ErrNoMirror.Error()
	for _, c := range []struct {
		found transform.Image
		want  string
	}{
		{transform.Image{Reference: "m.test/a:1", Left: noMirror}, "o.test/a:1 m.test/a:1"},
		{transform.Image{Reference: "m.test/a:2", Left: noMirror}, "o.test/a:2 m.test/a:2"},
		{transform.Image{Reference: "m.test/a:1", Mirror: "n.test/a:1"}, "o.test/a:1 n.test/a:1, o.test/a:1 m.test/a:1"},
		{transform.Image{Reference: "o.test/skipped:2", Left: noMirror}, "o.test/skipped:2 " + images.ErrSkipped.Error()},
		{transform.Image{Reference: "m.test/b:1", Left: noMirror}, "m.test/b:1 " + noMirror},
	} {
		var got []string
		for _, image := range traced([]transform.Image{c.found}, unit) {
			got = append(got, image.Reference+" "+image.Mirror+image.Left)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", c.found.Reference, got, c.want)
		}
	}
}
