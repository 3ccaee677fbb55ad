package cli_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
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
