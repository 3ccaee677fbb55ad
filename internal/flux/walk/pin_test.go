package walk_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// supplier is a cluster that has version 1.2.3 of one chart, whose only image needs a patch.
type supplier struct {
	archive []byte
	// awaited and fault make it lack the chart.
	awaited string
	fault   error
}

func (s supplier) Chart(_ context.Context, order walk.ChartOrder) (walk.ChartSupply, error) {
	supply := walk.ChartSupply{Archive: s.archive, Version: "1.2.3", Awaited: s.awaited}
	if order.Source.Kind == "OCIRepository" {
		supply.Digest = "sha256:abc"
		supply.Repository = `{"metadata": {"namespace": "` + order.Source.Namespace + `"}, "spec": {"url": "oci://a.invalid/web", "ref": {"semver": "1.x"}}}`
	}
	return supply, s.fault
}

func (supplier) Values(kube.Ref) *yamledit.Node { return nil }

// rewrite returns the objects that a build makes of a release, each as its name and the JSON of its spec, and the rules of its findings.
func rewrite(t *testing.T, s supplier, chart string) (objects, findings string) {
	t.Helper()
	s.archive = servers.Chart(t, "web", "1.2.3", map[string]string{
		"templates/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{args: ['--image=ghcr.io/acme/helper:1']}]}}",
	})
	root := testkit.WriteTree(t, "-- a.yaml --\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: apps}, spec: {interval: 1h, "+chart+"}}")
	pool := worker.NewPool(1)
	defer pool.Close()
	walker := &walk.Walker{Builder: &kustomize.Builder{Workers: pool, Base: root}, Root: root, Dir: ".", Charts: &walk.Charts{Outside: walk.Outside{Supplier: s}}}
	found := walker.Walk(t.Context(), transform.Options{Images: images.Options{Registry: "m.test"}})
	for _, object := range yamledit.Roots(string(found.Units[0].Output.Data), yamledit.NoLimits()) {
		objects += kube.Name(object) + " " + strings.ReplaceAll(string(object.Get("spec").JSON()), `"`, "") + "\n"
	}
	for _, d := range found.Units[1].Faults {
		findings += string(d.Severity) + " " + d.Rule
	}
	return objects, findings
}

const (
	byRange     = "chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}"
	byReference = "chartRef: {kind: OCIRepository, name: charts}"
	inline      = "chart: {kind: OCIRepository, spec: {url: 'oci://a.invalid/web', ref: {semver: 1.x}}}"
)

func TestAReleaseIsPinnedWhereItCanBe(t *testing.T) {
	for name, test := range map[string]struct {
		chart string
		// pin is a pattern for the output. It is empty if the chart floats.
		pin string
	}{
		"a range":             {byRange, `version:1.2.3\}`},
		"an exact version":    {strings.Replace(byRange, "1.x", "v1.2.3", 1), `version:v1.2.3\}`},
		"an OCIRepository":    {byReference, `name:web-\w{10}\}.*\nOCIRepository/apps/web-\w{10} \{ref:\{digest:sha256:abc,tag:1.2.3\},url:`},
		"an inline source":    {inline, `spec:\{ref:\{digest:sha256:abc,tag:1.2.3\}.*\nOCIRepository/apps/web-\w{10} \{interval:1h,layerSelector:.*semver:1.x`},
		"another namespace":   {chart: "chartRef: {kind: OCIRepository, name: charts, namespace: other}"},
		"a HelmChart":         {chart: "chartRef: {kind: HelmChart, name: charts}"},
		"a chart in Git":      {chart: "chart: {spec: {chart: web, version: 1.2.3, sourceRef: {kind: GitRepository, name: charts}}}"},
		"a chart in a Bucket": {chart: "chart: {spec: {chart: web, sourceRef: {kind: Bucket, name: charts}}}"},
	} {
		objects, findings := rewrite(t, supplier{}, test.chart)
		wantFindings := map[bool]string{true: "warning image-left"}[test.pin == ""]
		if strings.Contains(objects, "op: test") == (test.pin == "") || !regexp.MustCompile(test.pin).MatchString(objects) || findings != wantFindings {
			t.Errorf("%s gives %q and\n%s", name, findings, objects)
		}
	}
}

func TestAReleaseWithoutItsChartWaits(t *testing.T) {
	for chart, want := range map[string]string{
		byRange:     "{chart:{spec:{chart:web,sourceRef:{kind:HelmRepository,name:web-waits-for-flux-transform},version:1.x}},interval:1h}",
		byReference: "{chartRef:{kind:OCIRepository,name:web-waits-for-flux-transform},interval:1h}",
		inline:      "{chartRef:{kind:OCIRepository,name:web-waits-for-flux-transform},interval:1h}",
	} {
		for rule, s := range map[string]supplier{"waiting-for-chart": {awaited: "it is late"}, "unusable-chart": {fault: errors.New("it is denied")}} {
			if objects, findings := rewrite(t, s, chart); !strings.HasPrefix(objects, "HelmRelease/apps/web "+want+"\n") || findings != "warning "+rule {
				t.Errorf("%s gives %q and\n%s", chart, findings, objects)
			}
		}
	}
}
