package report_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/report"
)

func TestCoverageEndsTheMessagesOfEveryFormat(t *testing.T) {
	for want, coverage := range map[string]report.Coverage{
		"1 Kustomization built, 0 not followed":                                    {KustomizationsBuilt: 1},
		"0 Kustomizations built, 0 not followed; 1 HelmRelease rendered, 2 not":    {HelmReleases: &report.HelmReleases{Rendered: 1, NotRendered: 2}},
		"78 Kustomizations built, 1 not followed; 63 HelmReleases rendered, 0 not": {KustomizationsBuilt: 78, NotFollowed: 1, HelmReleases: &report.HelmReleases{Rendered: 63}},
	} {
		for _, name := range report.Names() {
			format, _ := report.Lookup(name)
			var data, messages strings.Builder
			err := format(report.Report{Diagnostics: hostile.Diagnostics, Coverage: &coverage}, report.Streams{Data: &data, Messages: &messages})
			if err != nil || !strings.HasSuffix("\n"+messages.String(), "\n"+want+"\n") {
				t.Errorf("%s: got %v and %q, want %q", name, err, &messages, want)
			}
			if name == "json" && !strings.Contains(data.String(), "\"coverage\": {\n    \"kustomizationsBuilt\": ") {
				t.Errorf("no coverage in %s", &data)
			}
		}
	}
}
