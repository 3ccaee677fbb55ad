package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
)

const (
	// ownerLabel has the UID of the SourceTransform that a HelmChart is for. An owner reference cannot leave its namespace.
	ownerLabel = "flux-transform.dev/owner"

	// maxCharts bounds the HelmCharts of one SourceTransform, and chartInterval is theirs unless the release names one.
	maxCharts     = 500
	chartInterval = 5 * time.Minute
	// noSourceArtifact is source-controller's reason for a HelmChart that was made before its source was fetched.
	noSourceArtifact = "NoSourceArtifact"
)

// packedChart returns the chart of a release with spec.chart, from a HelmChart. That of helm-controller follows
// the applied release, so it lacks a new chart, and does not follow a range that has been pinned.
func (s *supplier) packedChart(from source, order chartOrder) (foundChart, error) {
	wanted := s.ownChart(from, order)
	if wanted == nil {
		return noChart("a field of spec.chart.spec has the wrong type; quote a version that looks like a number"), nil
	}
	theirRef := refer(from, sourcev1.HelmChartKind, "", order.release.Namespace+"-"+order.release.Name)
	theirs, err := s.readSource(theirRef)
	if err != nil {
		return foundChart{}, err
	}
	hasVersion := theirs != nil && selectionOf(theirs) == selectionOf(wanted) && isCurrent(theirs)
	isRange := order.source.Kind == sourcev1.HelmRepositoryKind && !fetch.Chart{Version: wanted.Spec.Version}.IsPinned()
	if hasVersion && !isRange {
		return chartOf(theirRef, theirs), nil
	}
	ref := refer(wanted, sourcev1.HelmChartKind, "", wanted.Name)
	if s.charts[ref] == nil && len(s.charts) == maxCharts {
		return noChart("the releases have more than %d charts; spread them over several SourceTransforms", maxCharts), nil
	}
	s.charts[ref] = wanted
	found, err := s.readSource(ref)
	own, _ := found.(*sourcev1.HelmChart)
	if own == nil || !isAsWanted(own, wanted) {
		own = wanted
	}
	switch {
	case err != nil:
		return foundChart{}, err
	case isCurrent(own):
		return chartOf(ref, own), nil
	case hasVersion:
		return chartOf(theirRef, theirs), nil
	case !isCurrent(from):
		return whyNotCurrent(order.source, from), nil
	case conditions.GetReason(own, meta.ReadyCondition) == noSourceArtifact: // The source has one now.
		return whyNotCurrent(ref, wanted), nil
	default:
		return whyNotCurrent(ref, own), nil
	}
}

// ownChart returns the HelmChart by which the controller asks source-controller for the chart of a release.
// It returns nil if the release's spec.chart.spec is not that of a HelmChart.
func (s *supplier) ownChart(from source, order chartOrder) *sourcev1.HelmChart {
	wanted := &sourcev1.HelmChart{}
	spec := &wanted.Spec
	if json.Unmarshal([]byte(order.template), spec) != nil {
		return nil
	}
	spec.SourceRef, spec.Suspend = sourcev1.LocalHelmChartSourceReference{Kind: order.source.Kind, Name: order.source.Name}, false
	spec.Version, spec.ReconcileStrategy = cmp.Or(spec.Version, "*"), cmp.Or(spec.ReconcileStrategy, sourcev1.ReconcileStrategyChartVersion)
	spec.Interval.Duration = cmp.Or(spec.Interval.Duration, chartInterval)
	if spec.Verify != nil {
		spec.Verify.Provider = cmp.Or(spec.Verify.Provider, "cosign")
	}
	wanted.Labels = map[string]string{ownerLabel: string(s.object.UID)}
	if shard, ok := from.GetLabels()[kube.ShardLabel]; ok {
		wanted.Labels[kube.ShardLabel] = shard
	}
	// Any change gives another name, so no artifact is ever that of an earlier spec or repository.
	data, _ := json.Marshal(wanted) // It came from JSON.
	wanted.Namespace, wanted.Name = order.source.Namespace, fmt.Sprintf("flux-transform-%.10x", sha256.Sum256(append(data, selectionOf(from)...)))
	return wanted
}

func isAsWanted(chart, wanted *sourcev1.HelmChart) bool {
	return wanted != nil && equality.Semantic.DeepEqual(chart.Spec, wanted.Spec)
}

// orderCharts creates the HelmCharts that a render needs, and deletes the object's others.
func (a *attempt) orderCharts(ctx context.Context, r *rendering) error {
	if r.err != nil && len(r.observed.charts) == 0 {
		return nil
	}
	err := a.dropCharts(ctx, r.observed.charts)
	for ref, wanted := range r.observed.charts {
		if a.client.Get(ctx, keyOf(ref), &sourcev1.HelmChart{}) != nil {
			err = cmp.Or(err, a.createChart(ctx, wanted.DeepCopy()))
		}
	}
	if err != nil {
		// The API server's own words could quote a secret that went into the release.
		return retried.fail(v1alpha1.SourceUnavailableReason, "cannot write the HelmChart for a release (%s); check its spec.chart, and the controller's role",
			cmp.Or(apierrors.ReasonForError(err), metav1.StatusReasonServiceUnavailable))
	}
	return nil
}

func (a *attempt) createChart(ctx context.Context, chart *sourcev1.HelmChart) error {
	if chart.Namespace == a.object.Namespace {
		if err := controllerutil.SetControllerReference(a.object, chart, a.client.Scheme()); err != nil {
			return err
		}
	}
	return client.IgnoreAlreadyExists(a.client.Create(ctx, chart))
}

// dropCharts deletes the object's HelmCharts, but for those that are as wanted.
func (a *attempt) dropCharts(ctx context.Context, wanted map[kube.Ref]*sourcev1.HelmChart) error {
	var list sourcev1.HelmChartList
	err := a.client.List(ctx, &list, client.MatchingFields{ownerLabel: string(a.object.UID)})
	for i := range list.Items {
		if chart := &list.Items[i]; chart.DeletionTimestamp.IsZero() && !isAsWanted(chart, wanted[refer(chart, sourcev1.HelmChartKind, "", chart.Name)]) {
			err = cmp.Or(err, client.IgnoreNotFound(a.client.Delete(ctx, chart, client.Preconditions{UID: &chart.UID})))
		}
	}
	return err
}

// ownerOfChart indexes HelmCharts.
func ownerOfChart(chart client.Object) []string { return []string{chart.GetLabels()[ownerLabel]} }
