package cluster

import (
	"cmp"
	"context"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/transform"
)

// Outside has what the releases in the build of a SourceTransform need, and that build lacks.
type Outside interface {
	// chartFor is findChart for a release of the build.
	chartFor(ctx context.Context, release *view) loadedChart
	// values returns a ConfigMap or a Secret, or nil.
	values(kube.Ref) *Object
}

// Supplier is a running cluster. It is called concurrently, and may be asked the same again.
type Supplier interface {
	// Chart returns what source-controller has made of a source.
	Chart(context.Context, ChartOrder) (ChartSupply, error)
	// Values returns a ConfigMap or a Secret, or nil if there is none that may be read.
	Values(kube.Ref) *yamledit.Node
	// IsApplied reports whether Flux would prune a release that is left out.
	IsApplied(release kube.Ref) bool
}

// ChartOrder asks for the chart of a release.
type ChartOrder struct {
	Source kube.Ref
	// Template is the release's spec.chart.spec. It is nil if the source is the chart itself.
	Template *yamledit.Node
	// Pending is the source's spec in the build's output, or nil. The cluster may still have another.
	Pending *yamledit.Node
}

// ChartSupply is a chart, or what to wait for.
type ChartSupply struct {
	Archive []byte
	Digest  string
	// Revision is as in chart.LoadOptions.
	Revision string
	// Floats is set if the cluster may move on to another version by itself.
	Floats bool

	// Awaited, if set, is why there is no chart yet.
	Awaited string
	// NeedsOutput is set if the chart may not come before the rest of the output is applied.
	NeedsOutput bool
}

// Supplied returns the Outside of a build in a cluster.
func Supplied(s Supplier) Outside { return supplied{s} }

type supplied struct{ Supplier }

// lack is a chart that a cluster has yet to supply.
type lack struct {
	why string
	at  *yamledit.Node
	// suspends is set for a release that can neither be left out, nor keep the rest of the output back.
	suspends bool
}

func (s supplied) chartFor(ctx context.Context, v *view) loadedChart {
	release, order := v.Object, ChartOrder{}
	reference, kind := release.Spec("chartRef"), ociKind
	if reference.IsNull() {
		order.Template = release.Spec("chart", "spec")
		reference, kind = order.Template.Get("sourceRef"), helmRepositoryKind
	}
	at := reference.Get("name")
	if at == nil {
		v.skip(release.Spec("chart"), "it names no source of a chart", "give it spec.chart.spec.sourceRef or spec.chartRef")
		return loadedChart{}
	}
	order.Source = release.refers(reference, kind)
	if o := v.get(v.here(order.Source)); o != nil && !kube.IsEncrypted(o.Node) {
		// Its URL may have been mirrored.
		final := &Object{Node: cmp.Or(yamledit.FirstRoot(o.owner.unit.document(o.Ref())), o.Node), isPending: o.isPending}
		if settled, unknown := final.settled([]string{}); unknown == nil {
			order.Pending = settled.Spec()
		}
	}
	supply, err := s.Chart(ctx, order)
	switch {
	case err != nil:
		v.Faults.Error(release.Place(at), rules.Chart, "cannot get the chart: "+err.Error(), "")
		return loadedChart{}
	case supply.Awaited != "":
		return loadedChart{lack: &lack{why: supply.Awaited, at: at, suspends: supply.NeedsOutput && s.IsApplied(kube.RefTo(release.Node))}}
	}
	options := chart.LoadOptions{Limits: v.walk.options.Limits, Revision: supply.Revision}
	loaded := v.load(at, supply.Digest, options, func() (*chart.Chart, error) { return chart.Unpack(supply.Archive, options) })
	loaded.floats = supply.Floats
	return loaded
}

func (s supplied) values(ref kube.Ref) *Object {
	if object := s.Values(ref); object != nil {
		return &Object{Node: object, key: key{Ref: ref}}
	}
	return nil
}

// outsideValues returns an object of valuesFrom that the build lacks, or nil.
func (v *view) outsideValues(ref kube.Ref) *Object {
	if v.walk.Charts.Outside == nil {
		return nil
	}
	o := v.walk.Charts.Outside.values(ref)
	if o == nil {
		return nil
	}
	// It has no place in the build's source.
	placed := *o
	placed.locate = func(*yamledit.Node) transform.Place { return v.Object.Place(v.Object.Spec("valuesFrom")) }
	return &placed
}

// awaitChart takes the text of a release whose chart is not there yet, and keeps helm-controller from acting on it.
func (v *view) awaitChart(ctx context.Context, text string) {
	lack, place := v.chart.lack, v.Object.Place(v.chart.lack.at)
	if !lack.suspends {
		v.Faults.Warn(place, rules.Waiting, "it waits for its chart: "+lack.why, "")
		v.walk.options.Live.Hold(live.Hold{Object: kube.RefTo(v.Object.Node), IsLeftOut: true}, nil)
		v.changed = leftOut
		return
	}
	v.Faults.Warn(place, rules.Waiting, "it is suspended until its chart is there: "+lack.why, "")
	release := yamledit.Roots(v.mirrorPlainly(ctx, text, &transform.Result{}), yamledit.NoLimits())[0]
	release.Add([]string{"spec", "suspend"}, "")
	release.Get("spec", "suspend").SetLiteral("true")
	v.changed = "---\n" + yamledit.Formatter{}.Format(release)
}

// leftOut stands for an object that is held back, so that the documents of a stream keep their numbers.
const leftOut = "---\n"
