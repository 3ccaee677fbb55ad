package report

import "fmt"

// Coverage says how much of a cluster a recursive run has seen.
type Coverage struct {
	KustomizationsBuilt int `json:"kustomizationsBuilt"`
	NotFollowed         int `json:"notFollowed"`
	// Repository names the source that was taken for this repository, if any.
	Repository string `json:"repository,omitempty"`
	// HelmReleases is nil unless the run renders charts.
	HelmReleases *HelmReleases `json:"helmReleases,omitempty"`
}

// HelmReleases counts the releases of a run that renders charts.
type HelmReleases struct {
	Rendered    int `json:"rendered"`
	NotRendered int `json:"notRendered"`
}

// String returns the line that ends a recursive run.
func (c Coverage) String() string {
	line := fmt.Sprintf("%s built, %d not followed", Count(c.KustomizationsBuilt, "Kustomization"), c.NotFollowed)
	if releases := c.HelmReleases; releases != nil {
		line += fmt.Sprintf("; %s rendered, %d not", Count(releases.Rendered, "HelmRelease"), releases.NotRendered)
	}
	return line
}

// Count returns a number and its noun, as in "1 file" and "2 files".
func Count(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", number, noun)
}
