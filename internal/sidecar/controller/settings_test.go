package controller

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/transform"
)

const everyOption = `
include: [a]
exclude: [b]
schema: [/crds]
allowEmpty: true
always: true
undefined: keep
seal: true
repairTypes: true
ignore: [image-collision]
substitute: {a: "1.10"}
valuesFrom:
  - {name: b, sourceRef: {apiVersion: v1, group: g, kind: K, name: x, namespace: z}, sourcePath: $.a, pattern: (a), value: $1, default: ""}
images: {registry: example.com, mirror: {ghcr.io: example.com/g}, library: true, keepHost: true, skipImage: [a], imagePath: ["K:a"], ociSources: true, strictImages: true}
limits: {fileBytes: 1, documentBytes: 2, nodes: 3, depth: 4, placeholderDepth: 5, outputBytes: 6, files: 7, treeBytes: 8, buildSeconds: 9, buildMemory: 10}
`

func TestASpecMeansWhatTheConfigFileDoes(t *testing.T) {
	file, faults := config.Load(filepath.Join(testkit.WriteTree(t, "-- c.yaml --"+everyOption), "c.yaml"))
	var spec v1alpha1.SourceTransformSpec
	if err := yaml.UnmarshalStrict([]byte(everyOption), &spec); err != nil || faults != nil {
		t.Fatal(err, faults)
	}
	request, err := requestOf(&v1alpha1.SourceTransform{Spec: spec}, nil, transform.Limits{})
	got := request.Settings
	got.Omit = file.Shared.Omit
	if err != nil || !reflect.DeepEqual(got, file.Shared) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, file.Shared)
	}
	for field, value := range reflect.ValueOf(got.Options).Fields() {
		if field.Tag.Get("json") != "-" && value.IsZero() {
			t.Errorf("the spec does not set %s", field.Name)
		}
	}
}

func TestEveryFieldIsInTheDocs(t *testing.T) {
	pages := testkit.ReadTree(t, "../../../docs")
	for _, name := range []string{"spec.go", "variables.go", "status.go"} {
		source, err := os.ReadFile("../../../api/v1alpha1/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?:json:|Reason = )"(\w+)`).FindAllStringSubmatch(string(source), -1) {
			if !strings.Contains(pages["api.md"]+pages["live-values.md"], "`"+match[1]+"`") {
				t.Errorf("%s is not in the docs", match[1])
			}
		}
	}
}
