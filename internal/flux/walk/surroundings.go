package walk

import (
	"cmp"
	"context"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
)

// Surroundings stand in for the cluster around a SourceTransform, with what the walk knows.
type Surroundings struct {
	mutex sync.Mutex
	// view is that of the SourceTransform, which runs again if anything changes that its build has read here.
	view *view
}

// ask calls use with a new view of the SourceTransform, so that faults do not reach its own.
func (s *Surroundings) ask(use func(*view)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	outer := s.view.walk.newView(s.view.task, s.view.stage)
	use(outer)
	s.view.reads, s.view.lacks = append(s.view.reads, outer.reads...), append(s.view.lacks, outer.lacks...)
}

// Source returns the files of a source, or nil if the run does not have them.
func (s *Surroundings) Source(ctx context.Context, ref kube.Ref) (files *source.Source) {
	ref.Group = kube.SourceGroup
	// The Kustomization that names it reports what is wrong with it.
	s.ask(func(outer *view) { files = outer.sourceNamed(ctx, ref, nil, nil) })
	return files
}

// APIVersions returns what charts find in the cluster, as far as the walk has come.
func (s *Surroundings) APIVersions() []string { return s.view.walk.servedVersions(s.view.Cluster) }

func (s *Surroundings) findChart(ctx context.Context, v *view) (loaded loadedChart) {
	s.ask(func(outer *view) {
		release := *v.Object
		release.key.cluster = s.view.Object.key.cluster
		outer.Object, outer.inner = &release, v
		loaded = outer.findChart(ctx)
		v.Faults, v.Skipped = append(v.Faults, outer.Faults...), outer.Skipped
	})
	// The controller may have a flag that allows it, so the chart's images are listed all the same.
	v.Faults = append(v.Faults, CheckChartAccess(v.Object, s.access())...)
	return loaded
}

// values returns an object of valuesFrom, or nil. s may be nil.
func (s *Surroundings) values(ref kube.Ref) (o *Object) {
	if s != nil && s.access().Values(ref) != kube.Denied {
		s.ask(func(outer *view) { o = outer.need(outer.here(ref)) })
	}
	return o
}

func (s *Surroundings) access() kube.Access {
	return kube.DefaultAccess(s.view.Object.key.Namespace, s.view.Object.Spec("serviceAccountName").Text())
}

// CheckChartAccess warns if the sidecar would deny a release its chart.
func CheckChartAccess(release *Object, access kube.Access) (faults fault.List) {
	reference := cmp.Or(release.Spec("chartRef"), release.Spec("chart", "spec", "sourceRef"))
	if access.Chart(release.refers(reference, ociKind)) == kube.Denied {
		faults.Warn(release.Place(reference), rules.Chart, "by default, the sidecar refuses a SourceTransform in "+access.Namespace+" a chart of another namespace, so this release would wait",
			"give the SourceTransform a serviceAccountName that may read the source, or run the controller with --no-cross-namespace-refs=false")
	}
	return faults
}
