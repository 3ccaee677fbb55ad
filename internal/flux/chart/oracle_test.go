package chart_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Each pattern is a small chart that builds its references as some well-known charts do.
func TestPatterns(t *testing.T) {
	paths, _ := filepath.Glob("testdata/patterns/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			dir := filepath.Join(testkit.WriteTree(t, string(txtar.Format(archive))), "chart")
			checkChart(t, dir, release(fileIn(archive, "spec.yaml")), fileIn(archive, "change"))
		})
	}
}

// Each file has the name of a real chart, and switches its optional parts on.
func TestRealCharts(t *testing.T) {
	root := os.Getenv("FLUX_TRANSFORM_CHARTS")
	if root == "" {
		t.Skip("FLUX_TRANSFORM_CHARTS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "*", "Chart.yaml"))
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path))
		t.Run(name, func(t *testing.T) {
			spec, _ := os.ReadFile(filepath.Join("testdata", "real", name+".yaml")) // Another chart has its defaults.
			checkChart(t, filepath.Dir(path), release(string(spec)), "")
		})
	}
}

func checkChart(t *testing.T, dir, before, wantChange string) {
	t.Helper()
	c, err := chart.Load(t.Context(), os.DirFS(dir), ".", chart.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for name, options := range map[string]images.Options{
		"registry": {Registry: mirror},
		"optional": {Registry: mirror},
		"hosts":    {Registry: mirror + "/all", KeepHost: true, Library: true},
		"origins":  {Registry: mirror, Mirror: map[string]string{"quay.io/acme": mirror + "/team", "docker.io": mirror + "/hub"}},
	} {
		t.Run(name, func(t *testing.T) {
			before := before
			if name == "optional" { // The post-renderer must do it all.
				before += "  valuesFrom: [{kind: Secret, name: absent, optional: true}]\n"
			}
			run := func(text string) chart.Change {
				r := request(t, c, text)
				r.Images = options
				result, _ := mustRender(t, r)
				for _, image := range result.Images {
					if image.Mirror == "" && !image.Secret && !strings.HasPrefix(image.Reference, mirror) {
						t.Errorf("%s in %s is left: %s", image.Reference, image.InObject, image.Left)
					}
				}
				return result.Change
			}
			change := run(before)
			if t.Log(describe(change)); name == "registry" && wantChange != "" {
				expect(t, "the change", describe(change), wantChange)
			}
			after, err := rewrite(change, before)
			if err != nil {
				t.Fatal(err)
			}
			again, _ := rewrite(run(before), before)
			expect(t, "another run", again, after)
			expect(t, "the change of the rewritten release", describe(run(after)), "")
			compare(t, install(t, dir, before), install(t, dir, before), install(t, dir, after))
		})
	}
}

// install returns each scalar that the real helm and kustomize make of a release. It shares no code with the product.
func install(t *testing.T, dir, text string) map[string]string {
	t.Helper()
	var release struct {
		Spec struct {
			Values        json.RawMessage
			PostRenderers []struct{ Kustomize map[string]any }
		}
	}
	if err := yaml.Unmarshal([]byte(text), &release); err != nil {
		t.Fatal(err)
	}
	work := t.TempDir()
	write := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(work, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := func(tool string, arguments ...string) []byte {
		var problems strings.Builder
		command := exec.CommandContext(t.Context(), testkit.Tool(t, tool), arguments...)
		command.Dir, command.Stderr = work, &problems
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s\n%s", tool, err, &problems, text)
		}
		return output
	}
	write("values.json", release.Spec.Values)
	// Validation would load remote schemas.
	stream := run("helm", "template", "web", dir, "-n", "apps", "-f", "values.json", "--kube-version", helm.DefaultKubeVersion, "--skip-schema-validation")
	for _, postRenderer := range release.Spec.PostRenderers {
		postRenderer.Kustomize["resources"], postRenderer.Kustomize["sortOptions"] = []string{"all.yaml"}, map[string]string{"order": "fifo"}
		kustomization, _ := json.Marshal(postRenderer.Kustomize)
		write("all.yaml", stream)
		write("kustomization.yaml", kustomization)
		stream = run("kustomize", "build", ".")
	}
	scalars := map[string]string{}
	for i, object := range testkit.Objects(t, string(stream)) {
		var tree any
		if err := json.Unmarshal([]byte(object), &tree); err != nil {
			t.Fatal(err)
		}
		flatten(tree, fmt.Sprint(i), scalars)
	}
	return scalars
}

func flatten(tree any, path string, into map[string]string) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			flatten(value, path+"."+key, into)
		}
	case []any:
		for i, item := range tree {
			flatten(item, fmt.Sprint(path, ".", i), into)
		}
	case nil:
	default:
		into[path] = fmt.Sprintf("%T %v", tree, tree)
	}
}

var (
	anyReference = regexp.MustCompile(`(?:^|[\s="',])((?:[a-z0-9-]+\.)+[a-z]+/[\w./-]+(?::\w|@sha256)|(?:docker|quay|ghcr|registry\.k8s)\.io/\S+)`)
	anyPrefix    = regexp.MustCompile(`mirror\.example\.com/(?:all/[\w.-]+/|team/|hub/)?|(?:docker|quay|ghcr|registry\.k8s)\.io/|ecr-public\.aws\.com/|library/|acme/`)
)

func compare(t *testing.T, before, again, after map[string]string) {
	t.Helper()
	if len(before) != len(after) {
		t.Errorf("%d fields have become %d", len(before), len(after))
	}
	moved := 0
	for path, value := range after {
		for _, match := range anyReference.FindAllStringSubmatch(value, -1) {
			if !strings.HasPrefix(match[1], mirror+"/") {
				t.Errorf("%s has %s", path, match[1])
			}
		}
		if strings.HasSuffix(path, ".image") && !strings.HasPrefix(value, "string "+mirror+"/") {
			t.Errorf("%s is %s", path, value)
		}
		isMadeUp := before[path] != again[path] || strings.Contains(path, ".checksum/")
		if !isMadeUp && anyPrefix.ReplaceAllString(value, "") != anyPrefix.ReplaceAllString(before[path], "") {
			t.Errorf("%s was %s, and is %s", path, before[path], value)
		}
		moved += strings.Count(value, mirror)
	}
	if t.Logf("%d references are in the mirror", moved); moved == 0 {
		t.Error("there is no reference")
	}
}

func BenchmarkRealCharts(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("FLUX_TRANSFORM_CHARTS"), "*", "Chart.yaml"))
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path))
		spec, _ := os.ReadFile(filepath.Join("testdata", "real", name+".yaml"))
		for _, listsOnly := range []bool{true, false} {
			b.Run(fmt.Sprintf("%s/listsOnly=%t", name, listsOnly), func(b *testing.B) {
				for b.Loop() {
					c, err := chart.Load(b.Context(), os.DirFS(filepath.Dir(path)), ".", chart.LoadOptions{})
					if err != nil {
						b.Fatal(err)
					}
					r := request(b, c, release(string(spec)))
					r.ListsOnly = listsOnly
					mustRender(b, r)
				}
			})
		}
	}
}
