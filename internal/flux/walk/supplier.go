package walk

import (
	"cmp"
	"context"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Outside has what the releases in the build of a SourceTransform need, and that build lacks.
type Outside struct {
	// Supplier is set in a running cluster, and Surroundings in a walk that stands in for one.
	Supplier     Supplier
	Surroundings *Surroundings
	// StrictImages is that option for the releases alone.
	StrictImages bool
}

func (o Outside) isForSidecar() bool { return o.Supplier != nil || o.Surroundings != nil }

// Supplier is a running cluster. It is called concurrently, and may be asked the same again.
type Supplier interface {
	// Chart returns what source-controller has made of a source. An error says why the chart cannot be had.
	Chart(context.Context, ChartOrder) (ChartSupply, error)
	// Values returns a ConfigMap or a Secret, or nil if there is none that may be read.
	Values(kube.Ref) *yamledit.Node
}

// ChartOrder asks for the chart of a release.
type ChartOrder struct {
	Release, Source kube.Ref
	// Template is the release's spec.chart.spec. It is nil if the source is the chart itself.
	Template *yamledit.Node
	// Pending is the source's spec in the build's output, or nil. The cluster may still have another.
	Pending *yamledit.Node
}

// ChartSupply is a chart, or what to wait for.
type ChartSupply struct {
	Archive []byte
	// ArchiveDigest tells it from other charts.
	ArchiveDigest string
	// Revision is as in chart.LoadOptions.
	Revision string
	// Version selects it in its repository. Digest is set if that is an OCIRepository, and Repository is that object as JSON.
	Version, Digest, Repository string
	// Awaited, if set, is why there is no chart yet.
	Awaited string
}

// askSupplier is findChart in a running cluster.
func (v *view) askSupplier(ctx context.Context, s Supplier) loadedChart {
	release := v.Object
	order := ChartOrder{Release: release.Ref()}
	var source *yamledit.Node
	at, isSecret := release.Spec("chartRef", "name"), false
	switch {
	case at != nil:
		order.Source = release.refers(release.Spec("chartRef"), ociKind)
	case hasInlineSource(release.Spec()) && release.Spec("chart", "spec").Is(yamledit.Mapping):
		// helm-controller makes its own only from the applied release, which is too late.
		mirrored := cmp.Or(yamledit.FirstRoot(v.Parent.document(release.Ref())), release.Node)
		at, source = release.Spec("chart"), inlineSourceOf(mirrored)
		order.Source, v.added = refTo(source), documentOf(source)
	default:
		order.Template = release.Spec("chart", "spec")
		at, order.Source = order.Template.Get("sourceRef", "name"), release.refers(order.Template.Get("sourceRef"), helmRepositoryKind)
	}
	if at == nil {
		v.skip(release.Spec("chart"), "it names no source of a chart", "give it spec.chart.spec.sourceRef or spec.chartRef")
		return loadedChart{}
	}
	if o := v.get(v.here(order.Source)); o != nil {
		source, isSecret = o.applied(), o.holdsSecret(o.Spec())
	}
	order.Pending = source.Get("spec")
	supply, err := s.Chart(ctx, order)
	switch {
	case err != nil:
		v.Faults.Error(release.Place(at), rules.Chart, "cannot get the chart: "+err.Error(), "")
		return loadedChart{}
	case supply.Awaited != "":
		v.Faults.Warn(release.Place(at), rules.WaitingForChart, "it waits for its chart: "+supply.Awaited, "")
		return loadedChart{}
	}
	options := chart.LoadOptions{Limits: v.walk.options.Limits, Revision: supply.Revision}
	loaded := v.load(at, chartKey{name: supply.ArchiveDigest}, options, func() (*chart.Chart, error) { return chart.Unpack(supply.Archive, options) })
	loaded.version, loaded.digest = supply.Version, supply.Digest
	if supply.Repository != "" && !isSecret {
		loaded.repository = cmp.Or(source, yamledit.FirstRoot(supply.Repository))
	}
	return loaded
}

// inlineSourceOf returns an OCIRepository for the spec.chart of a release, with the defaults of helm-controller.
func inlineSourceOf(release *yamledit.Node) *yamledit.Node {
	template := release.Get("spec", "chart")
	spec := yamledit.FirstRoot(string(template.Get("spec").JSON()))
	if spec.Get("interval") == nil {
		spec.Add([]string{"interval"}, release.Get("spec", "interval").Text())
	}
	if spec.Get("layerSelector") == nil {
		spec.Add([]string{"layerSelector", "mediaType"}, "application/vnd.cncf.helm.chart.content.v1.tar+gzip")
		spec.Add([]string{"layerSelector", "operation"}, "copy")
	}
	return sourceFor(release, template.Get("metadata"), spec)
}

// outsideValues returns an object of valuesFrom that the build lacks, or nil.
func (v *view) outsideValues(ref kube.Ref) *Object {
	o := Object{key: key{Ref: ref}}
	if outside := v.walk.Charts.Outside; outside.Supplier != nil {
		o.Node = outside.Supplier.Values(ref)
	} else if found := outside.Surroundings.values(ref); found != nil {
		o = *found
	}
	if o.Node == nil {
		return nil
	}
	// It has no place in the build's source.
	o.locate = func(*yamledit.Node) transform.Place { return v.Object.Place(v.Object.Spec("valuesFrom")) }
	return &o
}

const (
	// waitingSuffix ends the name of the source that a waiting release points at.
	waitingSuffix = "-waits-for-flux-transform"
	// waitingKey is the annotation of such a release, whose status may not show that name.
	waitingKey = "flux-transform.dev/waiting"
)

// mustWait reports whether the sidecar has no rewrite for v's release, since its chart is late, missing, broken or denied.
func (v *view) mustWait() bool {
	hasSource := v.Object.Spec("chartRef", "name") != nil || v.Object.Spec("chart", "spec").Is(yamledit.Mapping)
	return v.walk.Charts.Supplier != nil && hasSource && !kube.IsEncrypted(v.Object.Node) && (v.Faults.Failed() || slices.ContainsFunc(v.Faults, func(d transform.Diagnostic) bool { return d.Rule == rules.WaitingForChart }))
}

// wait points a release at a source that does not exist. helm-controller then leaves its workloads alone, and
// still uninstalls it if it is deleted. Its errors become warnings, since they must not hold up other objects.
func (v *view) wait(text string) {
	for i, d := range v.Faults {
		if d.Severity == transform.SeverityError {
			v.Faults[i].Severity, v.Faults[i].Rule, v.Faults[i].Object = transform.SeverityWarning, rules.UnusableChart, v.Object.Place().Object
			v.Faults[i].Message = "it is not installed or upgraded: " + d.Message
		}
	}
	release := yamledit.FirstRoot(text)
	spec, name := release.Get("spec"), v.Object.key.Name+waitingSuffix
	switch {
	case !spec.Get("chartRef").IsNull():
		spec.Add([]string{"chartRef", "name"}, name)
	case hasInlineSource(spec):
		spec.Get("chart").Remove()
		spec.Add([]string{"chartRef", "kind"}, ociKind.Kind)
		spec.Add([]string{"chartRef", "name"}, name)
	default:
		spec.Add([]string{"chart", "spec", "sourceRef", "name"}, name)
	}
	release.Add([]string{"metadata", "annotations", waitingKey}, "the status of the SourceTransform says why")
	v.Release, v.Result, v.changed = nil, &transform.Result{}, documentOf(release)
}
