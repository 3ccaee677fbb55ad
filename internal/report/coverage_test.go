package report_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/report"
)

func TestCoverageEndsTheMessagesOfEveryFormat(t *testing.T) {
	for want, coverage := range map[string]report.Coverage{
		"1 Kustomization built, 0 not followed, 0 failed":                                                                {KustomizationsBuilt: 1},
		"0 Kustomizations built, 0 not followed, 2 failed; 1 HelmRelease not looked into, since charts are not rendered": {Failed: 2, NotLookedInto: 1},
		"0 Kustomizations built, 0 not followed, 0 failed; 1 HelmRelease rendered, 2 not followed, 0 failed":             {HelmReleases: &report.HelmReleases{Rendered: 1, NotFollowed: 2}},
		"78 Kustomizations built, 1 not followed, 0 failed; 63 HelmReleases rendered, 0 not followed, 0 failed":          {KustomizationsBuilt: 78, NotFollowed: 1, HelmReleases: &report.HelmReleases{Rendered: 63}},
	} {
		for name, format := range report.Formats {
			output := format(report.Report{Diagnostics: hostile.Diagnostics, Coverage: &coverage})
			if !strings.HasSuffix("\n"+output.Messages, "\n"+want+"\n") {
				t.Errorf("%s: got %q, want %q", name, output.Messages, want)
			}
			if name == "json" && !strings.Contains(output.Data, "\"coverage\": {\n    \"kustomizationsBuilt\": ") {
				t.Errorf("no coverage in %s", output.Data)
			}
		}
	}
}

func TestCoverageAddsUp(t *testing.T) {
	plain := &report.Coverage{KustomizationsBuilt: 2, NotFollowed: 1, Repository: "a"}
	charts := &report.Coverage{KustomizationsBuilt: 3, Repository: "b", HelmReleases: &report.HelmReleases{Rendered: 4, NotFollowed: 1}}
	for _, c := range []struct {
		a, b *report.Coverage
		want string
	}{
		{nil, plain, "a: 2 Kustomizations built, 1 not followed, 0 failed"},
		{plain, nil, "a: 2 Kustomizations built, 1 not followed, 0 failed"},
		{plain, charts, "a and b: 5 Kustomizations built, 1 not followed, 0 failed; 4 HelmReleases rendered, 1 not followed, 0 failed"},
		{charts, charts, "b: 6 Kustomizations built, 0 not followed, 0 failed; 8 HelmReleases rendered, 2 not followed, 0 failed"},
	} {
		if sum := report.AddCoverage(c.a, c.b); sum.Repository+": "+sum.String() != c.want {
			t.Errorf("got %s: %s, want %s", sum.Repository, sum, c.want)
		}
	}
}
