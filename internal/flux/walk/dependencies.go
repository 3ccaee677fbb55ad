package walk

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

var staysInChart = imagescan.Miss("source-controller gets this dependency from the repository that Chart.yaml names",
	"keep it in the chart's folder charts/, or %s if the cluster can reach it", advice.Pass("skip-image", ""))

// listDependencies lists as left each repository from which the cluster completes the chart of v's release.
func (v *view) listDependencies() {
	options, place := v.walk.options.Images, v.Object.Place(v.Object.Spec("chart", "spec", "chart"))
	if !v.chart.isPackedInCluster || !v.walk.scansImages() {
		return
	}
	mirror, _ := images.New(options) // The transform has checked them.
	for _, d := range v.chart.Fetched {
		address := imageref.WebRepository(strings.TrimPrefix(d.Repository, "oci://"))
		left := imagescan.Site{Reference: address, Form: imagescan.Registry, IsWeb: imageref.IsWeb(address), Left: staysInChart}.MoveTo(mirror).Left
		if kube.OptsOut(v.Object.Node, kube.NoMirroring) {
			left = imagescan.OptedOut
		}
		v.Result.Images = append(v.Result.Images, transform.Image{Place: place, Reference: address + "/" + d.Name, Kind: images.Chart, Partial: true, Left: left.Why})
		if left.Fix != "" && options.HasMirror() && (options.OCISources || options.HTTPCharts) {
			v.Faults.Warn(place, rules.ImageLeft, address+"/"+d.Name+" is not mirrored: "+left.Why, left.Fix, left.Terms...)
		}
	}
}
