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

// Lender stands in for the cluster around a SourceTransform, with what the walk knows. It is an Outside.
type Lender struct {
	mutex sync.Mutex
	// view is that of the SourceTransform, which runs again if something that it has lent changes.
	view *view
}

// lend calls use with a view whose faults are its own.
func (l *Lender) lend(use func(*view)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	lent := l.view.walk.newView(l.view.task, l.view.insists)
	use(lent)
	l.view.reads, l.view.lacks = append(l.view.reads, lent.reads...), append(l.view.lacks, lent.lacks...)
}

// Source returns the files of a source, or nil if they are not at hand.
func (l *Lender) Source(ctx context.Context, ref kube.Ref) (files *source.Source) {
	ref.Group = sourceGroup
	// The Kustomization that names it reports what is wrong with it.
	l.lend(func(lent *view) { files = lent.sourceNamed(ctx, ref, nil, nil) })
	return files
}

// APIVersions returns what charts find in the cluster, as far as the walk has come.
func (l *Lender) APIVersions() []string { return l.view.walk.servedVersions(l.view.Cluster) }

func (l *Lender) chartFor(ctx context.Context, v *view) (loaded loadedChart) {
	l.lend(func(lent *view) {
		release := *v.Object
		release.key.cluster = l.view.Object.key.cluster
		lent.Object, lent.inner = &release, v
		loaded = lent.findChart(ctx)
		v.Faults, v.Skipped = append(v.Faults, lent.Faults...), lent.Skipped
	})
	// The controller may have a flag that allows it, so the chart's images are listed all the same.
	v.Faults = append(v.Faults, CheckChartAccess(v.Object, l.access())...)
	return loaded
}

func (l *Lender) values(ref kube.Ref) (o *Object) {
	if l.access().Values(ref) != kube.Denied {
		l.lend(func(lent *view) { o = lent.need(lent.here(ref)) })
	}
	return o
}

func (l *Lender) access() kube.Access {
	return kube.DefaultAccess(l.view.Object.key.Namespace, l.view.Object.Spec("serviceAccountName").Text())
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
