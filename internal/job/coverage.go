package job

import (
	"cmp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/report"
)

func coverageOf(settings config.Settings, found *walk.Cluster) *report.Coverage {
	coverage := &report.Coverage{Repository: found.Home}
	releases := &report.HelmReleases{}
	if settings.Charts {
		coverage.HelmReleases = releases
	}
	for _, u := range found.Units {
		switch {
		case u.Release != nil:
			releases.Rendered++
		case u.IsRelease():
			releases.NotRendered++
		case u.Skipped:
			coverage.NotFollowed++
		case u.Built != nil && (u.Folder != "" || settings.Mode != config.Recursive):
			coverage.KustomizationsBuilt++
		}
	}
	return coverage
}

// addCoverage sums up two jobs, either of which may have none.
func addCoverage(a, b *report.Coverage) *report.Coverage {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	sum := &report.Coverage{
		KustomizationsBuilt: a.KustomizationsBuilt + b.KustomizationsBuilt, NotFollowed: a.NotFollowed + b.NotFollowed,
		HelmReleases: cmp.Or(a.HelmReleases, b.HelmReleases), Repository: cmp.Or(a.Repository, b.Repository),
	}
	if !strings.Contains(sum.Repository, b.Repository) {
		sum.Repository += " and " + b.Repository
	}
	if x, y := a.HelmReleases, b.HelmReleases; x != nil && y != nil {
		sum.HelmReleases = &report.HelmReleases{Rendered: x.Rendered + y.Rendered, NotRendered: x.NotRendered + y.NotRendered}
	}
	return sum
}
