package inventory

import (
	"cmp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

// Outside returns what the cluster still gets from other places than the mirror.
func (in Inventory) Outside() (outside []report.Outside) {
	for _, image := range in.Images {
		if isOutside(image) {
			outside = append(outside, report.Outside{Host: originOf(image), Kind: cmp.Or(string(image.Kind), "image"), Name: cmp.Or(image.Reference, image.Object)})
		}
	}
	for _, o := range in.job.objects("GitRepository", "FluxInstance", "Bucket") {
		spec := cmp.Or(o.Get("spec", "sync"), o.Get("spec"))
		address := cmp.Or(spec.Get("url"), spec.Get("endpoint"))
		if address.Text() == "" || strings.HasPrefix(address.Text(), "oci://") {
			continue
		}
		source := report.Outside{Kind: "Git source", Name: o.place().Object}
		if cmp.Or(spec.Get("kind"), o.Get("kind")).Text() == "Bucket" {
			source.Kind = "Bucket"
		}
		if !o.isSecret(address) {
			source.Host = imageref.HostOf(address.Text())
		}
		outside = append(outside, source)
	}
	return outside
}

func isOutside(image transform.Image) bool { return !image.Selector && imagescan.IsPulled(image.Left) }

// originOf returns the host of a reference, or "" if that is not known.
func originOf(image transform.Image) string {
	if strings.Contains(image.Reference, "://") || image.Partial && imageref.IsPrefix(image.Reference) && strings.Contains(imageref.HostOf(image.Reference), ".") {
		return imageref.HostOf(image.Reference)
	}
	ref, err := imageref.Parse(image.Reference)
	if err != nil {
		return ""
	}
	return imageref.CanonicalHost(ref.Host)
}

// strictFaults warns of what is pulled from outside the mirror although the user has not accepted that, and of the
// Kustomizations and releases that were not looked into. Strict makes errors of these.
func (in Inventory) strictFaults() (faults fault.List) {
	isReported := map[transform.Place]bool{}
	for _, d := range in.job.Diagnostics {
		isReported[d.Place] = isReported[d.Place] || d.Rule == rules.ImageLeft
	}
	for _, image := range in.Images {
		isUnnamed := image.Reference == "" && !image.Secret // That has a warning of its own, or its release is skipped.
		if !isOutside(image) || imagescan.IsAccepted(image.Left) || isReported[image.Place] || isUnnamed && in.job.Settings.Images.HasMirror() {
			continue
		}
		option := advice.Option("mirror", "")
		if imageref.IsWeb(image.Reference) {
			option = advice.Option("http-charts", "")
		} else if image.Kind != "" && !in.job.Settings.Images.OCISources {
			option = advice.Option("oci-sources", "")
		}
		faults.Warn(image.Place, rules.ImageLeft, cmp.Or(image.Reference, "this")+" stays outside the mirror: "+image.Left,
			"move it with %s, or %s if the cluster can reach it", option, advice.Pass("skip-image", ""))
	}
	if in.job.Settings.Mode == config.Build {
		for _, o := range in.job.objects("Kustomization") {
			faults.Warn(o.place(), rules.Skipped, "the Kustomization is not followed, so its images are not known", "follow it with %s", advice.Option("recursive", ""))
		}
	}
	if in.job.Settings.Charts {
		return faults
	}
	for _, o := range in.job.objects(releaseKind) {
		if !kube.OptsOut(o.Node, kube.NoMirroring) {
			faults.Warn(o.place(), rules.Skipped, "the release is not rendered, so the images of its chart are not known", "build it with %s", advice.Option("charts", ""))
		}
	}
	return faults
}
