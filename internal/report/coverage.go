package report

import (
	"cmp"
	"fmt"
	"strings"
)

// Coverage says how much of a cluster a recursive run has seen. Each Kustomization that it has
// found is built, not followed or failed. The last two also count the generators.
type Coverage struct {
	KustomizationsBuilt int `json:"kustomizationsBuilt"`
	NotFollowed         int `json:"notFollowed"`
	Failed              int `json:"failed"`
	// Repository names the source that was taken for this repository, if any.
	Repository string `json:"repository,omitempty"`
	// HelmReleases is nil unless the run renders charts.
	HelmReleases *HelmReleases `json:"helmReleases,omitempty"`
	// NotLookedInto counts the releases of a run that has a mirror and renders no charts.
	NotLookedInto int `json:"helmReleasesNotLookedInto,omitempty"`
}

// HelmReleases counts the releases of a run that renders charts.
type HelmReleases struct {
	Rendered int `json:"rendered"`
	// NotRendered is the sum of NotFollowed and Failed.
	NotRendered int `json:"notRendered"`
	NotFollowed int `json:"notFollowed"`
	Failed      int `json:"failed"`
}

// String returns the line that ends a recursive run.
func (c Coverage) String() string {
	line := fmt.Sprintf("%s built, %d not followed, %d failed", Count(c.KustomizationsBuilt, "Kustomization"), c.NotFollowed, c.Failed)
	if releases := c.HelmReleases; releases != nil {
		line += fmt.Sprintf("; %s rendered, %d not followed, %d failed", Count(releases.Rendered, "HelmRelease"), releases.NotFollowed, releases.Failed)
	}
	if c.NotLookedInto > 0 {
		line += fmt.Sprintf("; %s not looked into, since charts are not rendered", Count(c.NotLookedInto, "HelmRelease"))
	}
	return line
}

// AddCoverage returns the sum for two jobs, either of which may have no coverage.
func AddCoverage(a, b *Coverage) *Coverage {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	sum := &Coverage{
		a.KustomizationsBuilt + b.KustomizationsBuilt, a.NotFollowed + b.NotFollowed, a.Failed + b.Failed,
		cmp.Or(a.Repository, b.Repository), cmp.Or(a.HelmReleases, b.HelmReleases), a.NotLookedInto + b.NotLookedInto,
	}
	if !strings.Contains(sum.Repository, b.Repository) {
		sum.Repository += " and " + b.Repository
	}
	if x, y := a.HelmReleases, b.HelmReleases; x != nil && y != nil {
		sum.HelmReleases = &HelmReleases{x.Rendered + y.Rendered, x.NotRendered + y.NotRendered, x.NotFollowed + y.NotFollowed, x.Failed + y.Failed}
	}
	return sum
}
