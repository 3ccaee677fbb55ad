package job

import (
	"cmp"

	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/output/report"
)

func coverageOf(found *cluster.Cluster) *report.Coverage {
	coverage := &report.Coverage{}
	for _, u := range found.Units {
		switch {
		case u.Skipped:
			coverage.NotFollowed++
		case u.Built != nil && u.Folder != "":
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
		HelmReleases: cmp.Or(a.HelmReleases, b.HelmReleases),
	}
	if x, y := a.HelmReleases, b.HelmReleases; x != nil && y != nil {
		sum.HelmReleases = &report.HelmReleases{Rendered: x.Rendered + y.Rendered, NotRendered: x.NotRendered + y.NotRendered}
	}
	return sum
}
