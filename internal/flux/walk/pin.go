package walk

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// pin edits a release so that it names one chart, and so that chart and rewrite change in one write.
// It returns the text of a source to put beside the release, or "".
type pin func(release *yamledit.Node) (source string)

func isPinnedAlready(*yamledit.Node) string { return "" }

// hasInlineSource reports whether the spec of a release holds that of its OCIRepository.
func hasInlineSource(spec *yamledit.Node) bool {
	return spec.Get("chart", "kind").Text() == ociKind.Kind
}

// pinOfChart returns the pin for the chart of v's release, or nil if the chart floats.
func (v *view) pinOfChart() pin {
	spec := v.Object.Spec("chart", "spec")
	// The sidecar renders again when a range moves on, so it may pin one.
	pinsRanges := v.walk.Charts.isForSidecar()
	switch {
	case v.chart.isOtherVersion:
		return nil
	case !v.Object.Spec("chartRef").IsNull():
		return v.pinByCopy(pinsRanges)
	case hasInlineSource(v.Object.Spec()) && ociRepository(spec).IsPinned():
		return isPinnedAlready
	case hasInlineSource(v.Object.Spec()) && pinsRanges:
		return func(release *yamledit.Node) string {
			v.chart.setRef(release.Get("spec", "chart", "spec"))
			return ""
		}
	case hasInlineSource(v.Object.Spec()), kindOf(v.Object.refers(spec.Get("sourceRef"), helmRepositoryKind)) != helmRepositoryKind:
		return nil
	case fetch.Chart{Version: spec.Get("version").Text()}.IsPinned():
		return isPinnedAlready
	case pinsRanges && fetch.Chart{Version: strings.TrimPrefix(v.chart.version, "=")}.IsPinned():
		return func(release *yamledit.Node) string {
			release.Add([]string{"spec", "chart", "spec", "version"}, v.chart.version)
			return ""
		}
	default:
		return nil
	}
}

// pinByCopy points a release at a copy of the OCIRepository that its chartRef names.
// With the original, helm-controller could see the new rewrite before the new chart, or the reverse.
func (v *view) pinByCopy(pinsRanges bool) pin {
	original := v.chart.repository
	// A copy in another namespace would lack the original's credentials, and that of a suspended source would never fetch.
	if !original.Get("spec").Is(yamledit.Mapping) || refTo(original).Namespace != v.Object.key.Namespace || original.Get("spec", "suspend").Text() == "true" {
		return nil
	}
	spec := yamledit.FirstRoot(string(original.Get("spec").JSON()))
	if pinsRanges {
		v.chart.setRef(spec)
	}
	if !ociRepository(spec).IsPinned() {
		return nil
	}
	return func(release *yamledit.Node) string {
		source := sourceFor(release, original.Get("metadata"), spec)
		name := source.Get("metadata", "name").Text()
		if name == v.Object.Spec("chartRef", "name").Text() { // The input is the output of an earlier run.
			return ""
		}
		release.Add([]string{"spec", "chartRef", "name"}, name)
		return documentOf(source)
	}
}

// setRef makes the spec of an OCIRepository select this chart.
func (c loadedChart) setRef(spec *yamledit.Node) {
	if ref := spec.Get("ref"); ref != nil {
		ref.Remove()
	}
	if c.version != "" {
		spec.Add([]string{"ref", "tag"}, imageref.TagOfVersion(c.version))
	}
	if c.digest != "" {
		spec.Add([]string{"ref", "digest"}, c.digest)
	}
}

// sourceFor returns an OCIRepository for one release. Its name ends in a hash of its spec, so it never
// changes its chart. Of the given metadata it takes only the shard, since the rest may keep Flux from pruning it.
func sourceFor(release, metadata, spec *yamledit.Node) *yamledit.Node {
	source := yamledit.FirstRoot(fmt.Sprintf(`{"apiVersion": "%s/v1", "kind": %q, "spec": %s}`, kube.SourceGroup, ociKind.Kind, spec.JSON()))
	source.Add([]string{"metadata", "name"}, fmt.Sprintf("%s-%.5x", release.Get("metadata", "name").Text(), sha256.Sum256(spec.JSON())))
	if namespace := release.Get("metadata", "namespace").Text(); namespace != "" {
		source.Add([]string{"metadata", "namespace"}, namespace)
	}
	if shard := metadata.Get("labels", kube.ShardLabel); shard != nil {
		source.Add([]string{"metadata", "labels", kube.ShardLabel}, shard.Text())
	}
	return source
}

// documentOf writes an object as a build does, so that building the output gives the same text again.
func documentOf(object *yamledit.Node) string {
	return "---\n" + yamledit.Formatter{}.Format(object.Sorted())
}
