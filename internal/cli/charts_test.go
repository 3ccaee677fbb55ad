package cli_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
)

// realChart is a chart's folder, with the values that switch its optional parts on.
type realChart struct{ name, dir, values string }

func realCharts(t testing.TB) (charts []realChart) {
	t.Helper()
	paths, _ := filepath.Glob(testkit.Folder(t, "FLUX_TRANSFORM_CHARTS", "*", "Chart.yaml"))
	if len(paths) == 0 {
		t.Fatal("FLUX_TRANSFORM_CHARTS has no chart")
	}
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path))
		spec, _ := os.ReadFile("../flux/chart/testdata/real/" + name + ".yaml") // Another chart has its defaults.
		charts = append(charts, realChart{name, filepath.Dir(path), strings.TrimPrefix(string(spec), "values:\n")})
	}
	return charts
}

// release returns a file of a txtar archive. Its source is named charts.
func (c realChart) release(name string) string {
	return fmt.Sprintf(`-- cluster/%s.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]s, namespace: flux-system}
spec:
  interval: 1h
  postRenderStrategy: combined
  chart: {spec: {chart: %s, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
  %s
`, name, c.name, strings.ReplaceAll(c.values, "\n", "\n  "))
}

func TestRealChartsMoveOnceAndForAll(t *testing.T) {
	for _, c := range realCharts(t) {
		t.Run(c.name, func(t *testing.T) {
			build := func(input string) string {
				out := filepath.Join(t.TempDir(), "out")
				mustRun(t, "", "build", input, "--root", input, "--charts", "--source", "charts="+c.dir, "--registry", "mirror.test", "--strict-images", "-o", out)
				return out
			}
			once := build(filepath.Join(testkit.WriteTree(t, c.release("app")), "cluster"))
			first, second := testkit.ReadTree(t, once), testkit.ReadTree(t, build(once))
			if !strings.Contains(fmt.Sprint(first), "mirror.test") || !maps.Equal(first, second) {
				t.Errorf("the first run gives:\n%s\nand the second:\n%s", first, second)
			}
		})
	}
}

// renderedText joins what all releases of a job render.
func renderedText(result *job.Result) string {
	var text strings.Builder
	for _, u := range result.Units {
		if u.Release != nil {
			for _, object := range u.Release.Objects {
				text.WriteString(object.Text)
			}
		}
	}
	return text.String()
}

// The mirror's name is sought in the text of what the changed release renders, so the scanner does not judge itself.
func TestRealChartsPairAllThatMovesAndNothingElse(t *testing.T) {
	workers := worker.NewPool(1)
	defer workers.Close()
	inMirror := regexp.MustCompile(`mirror\.test[\w./:@-]*`)
	for _, c := range realCharts(t) {
		t.Run(c.name, func(t *testing.T) {
			input := filepath.Join(testkit.WriteTree(t, c.release("app")), "cluster")
			settings := config.Settings{Mode: config.Build, Path: []string{input}, Root: input, Source: map[string]string{"charts": c.dir}}
			settings.Charts, settings.Images.Registry, settings.Images.KeepHost = true, "mirror.test", true
			rendered := renderedText(job.Observe(t.Context(), job.Request{Host: job.Host{Workers: workers}, Settings: settings}))
			moved := inMirror.FindAllString(rendered, -1)
			pairs, warnings, code := run("", "images", input, "--root", input, "--charts", "--source", "charts="+c.dir, "--registry", "mirror.test", "--keep-host", "--pairs")
			if code != 0 || len(moved) == 0 {
				t.Fatalf("exit %d, and %d references move:\n%s", code, len(moved), warnings)
			}
			paired := inMirror.FindAllString(pairs, -1)
			for _, name := range moved {
				origin := strings.TrimPrefix(strings.TrimPrefix(name, "mirror.test/"), "docker.io/")
				isUnknown := regexp.MustCompile(`has only (docker\.io/)?` + regexp.QuoteMeta(origin) + ` \[image-not-listed\]`).MatchString(warnings)
				if !slices.Contains(paired, name) && !isUnknown {
					t.Errorf("%s moves, and has neither a pair nor a warning", name)
				}
			}
			for _, name := range paired {
				// Only a container takes a name without a version for "latest".
				isWhole := strings.Contains(name, ":") || strings.Contains(rendered, " image: "+name+"\n")
				if !slices.Contains(moved, name) || !isWhole {
					t.Errorf("%s has a pair, and the release does not pull it", name)
				}
			}
		})
	}
}
