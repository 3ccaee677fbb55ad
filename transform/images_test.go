package transform_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

var toMirror = transform.Options{Images: images.Options{Registry: "m.test"}}

func imageFixtures(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/images/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	fixtures := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		fixtures[filepath.Base(path)] = string(data)
	}
	return fixtures
}

// A fixture marks each rewrite as «old→new», and each line that must get a warning with "# warn".
func TestImageFixtures(t *testing.T) {
	for name, text := range imageFixtures(t) {
		t.Run(name, func(t *testing.T) {
			result := checkMarkedTree(t, toMirror, text)
			for _, d := range result.Diagnostics {
				if !strings.Contains(d.Source, "# warn") {
					t.Errorf("unexpected: %v", d)
				}
			}
			if want := strings.Count(text, "# warn"); len(result.Diagnostics) != want {
				t.Errorf("got %d warnings, want %d: %v", len(result.Diagnostics), want, result.Diagnostics)
			}
		})
	}
}

func TestImageOptions(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  values:\n"
	for name, test := range map[string]struct {
		options images.Options
		text    string
	}{
		"image path": {
			images.Options{Registry: "m.test", ImagePath: []string{"Widget:spec.parts[*].engine", "*:spec/output/run", "Other:spec.base"}},
			custom + "  parts: [{engine: «→m.test/»mysql}]\n  output: {run: «→m.test/»tool}\n  base: mysql\n",
		},
		"library in Helm values": {
			images.Options{Registry: "m.test", Library: true},
			release + "    image: {registry: «docker.io→m.test», repository: «→library/»redis}\n",
		},
		"library under a global registry": {
			images.Options{Registry: "m.test", Library: true, KeepHost: true},
			release + "    global: {imageRegistry: «→m.test/»docker.io}\n    image: {repository: «→library/»redis}\n",
		},
		"origin with a path in Helm values": {
			images.Options{Mirror: map[string]string{"ghcr.io/acme": "m.test/a"}},
			release + "    image: {registry: «ghcr.io→m.test/a», repository: «acme/→»till}\n",
		},
		"source of charts": {
			images.Options{Registry: "m.test", KeepHost: true, OCISources: true},
			"apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nspec: {url: 'oci://«→m.test/»ghcr.io/'}\n",
		},
	} {
		t.Run(name, func(t *testing.T) { checkMarked(t, transform.Options{Images: test.options}, test.text) })
	}
}

func TestImagesAreMirroredAfterSubstitution(t *testing.T) {
	options := with("HOST", "quay.io", "MORE", "[{image: 'busybox'}]")
	options.Images.Registry = "m.test"
	checkMarked(t, options, pod+"  containers: [{image: «${HOST}→m.test»/a:1}]\n  initContainers: «${MORE}→[{image: \"m.test/busybox\"}]»\n")
}

func TestStrictImages(t *testing.T) {
	const input = pod + "  containers: [{image: '${HOST}/a:1'}, {image: auto}]\n"
	options := transform.Options{Images: images.Options{Registry: "m.test", StrictImages: true}}
	if result := run(t, options, input); result.Err() == nil || rulesOf(result) != "image-left" {
		t.Errorf("got %v, want one error", result.Diagnostics)
	}
	options.Images.SkipImage = []string{"${HOST}/*"}
	checkMarked(t, options, input)
}

func TestCollisionOfOrigins(t *testing.T) {
	const input = pod + "  containers: [{image: quay.io/a/b:1}, {image: ghcr.io/a/b:2}, {image: a/c}, {image: docker.io/a/c}]\n"
	options := toMirror
	if got := rulesOf(run(t, options, input)); got != "image-collision" {
		t.Errorf("got %q", got)
	}
	options.Images.KeepHost = true
	if got := rulesOf(run(t, options, input)); got != "" {
		t.Errorf("got %q with KeepHost", got)
	}
}

func TestSecondRunChangesNoImage(t *testing.T) {
	var archives []string
	for _, name := range []string{"helm.txtar", "kustomize.txtar", "look-alikes.txtar", "operators.txtar", "pipelines.txtar", "settings.txtar"} {
		input, _ := marked(imageFixtures(t)[name])
		archives = append(archives, input)
	}
	reference := rapid.StringMatching(`(|docker\.io/|index\.docker\.io/|ghcr\.io/|m\.test/|localhost:5000/|192\.0\.2\.1/)(acme/|library/)?(app|hub)(|:1)`)
	prefix := rapid.SampledFrom([]string{"m.test", "m.test/hub", "m.test:5000/a/b", "192.0.2.1", "localhost", "ghcr.io/acme", "docker.io/me"})

	rapid.Check(t, func(t *rapid.T) {
		options := transform.Options{Images: images.Options{
			Registry:   rapid.OneOf(prefix, rapid.Just("")).Draw(t, "registry"),
			Mirror:     rapid.MapOf(rapid.SampledFrom([]string{"docker.io", "docker.io/library", "ghcr.io", "ghcr.io/acme", "quay.io"}), prefix).Draw(t, "mirror"),
			Library:    rapid.Bool().Draw(t, "library"),
			KeepHost:   rapid.Bool().Draw(t, "keep host"),
			OCISources: rapid.Bool().Draw(t, "OCI sources"),
			SkipImage:  rapid.SliceOfN(rapid.SampledFrom([]string{"redis*", "ghcr.io/acme/*", "*:1"}), 0, 2).Draw(t, "skip"),
			ImagePath:  rapid.SliceOfN(rapid.Just("Pod:spec.engine"), 0, 1).Draw(t, "path"),
		}}
		archive := rapid.SampledFrom(archives).Draw(t, "archive") + "-- drawn.yaml --\n" + pod +
			"  containers: [{image: " + reference.Draw(t, "image") + "}]\n  engine: " + reference.Draw(t, "engine") + "\n"

		var once txtar.Archive
		first := runTree(t, options, archive)
		for _, file := range first.Files {
			once.Files = append(once.Files, txtar.File{Name: file.Name, Data: file.Data})
		}
		if second := runTree(t, options, string(txtar.Format(&once))); first.Err() != nil || second.Err() != nil || len(second.Changes) > 0 {
			t.Fatalf("%v, %v, changed again: %+v", first.Err(), second.Err(), second.Changes)
		}
	})
}
