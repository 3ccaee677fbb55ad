package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/core/kube"
)

const (
	// ownerLabel has the UID of the SourceTransform that a HelmChart is for. An owner reference cannot leave its namespace.
	ownerLabel = "flux-transform.dev/owner"
	// shardLabel must be that of the chart's source, or its source-controller would not see that.
	shardLabel = "sharding.fluxcd.io/key"

	// maxCharts bounds the HelmCharts of one SourceTransform, and chartInterval is theirs unless the release names one.
	maxCharts     = 500
	chartInterval = 5 * time.Minute
)

// ownChart answers for a spec.chart by a HelmChart of the controller's own. That of
// helm-controller follows the applied release, and so lacks a new one and lags behind a changed one.
func (s *supplier) ownChart(from chartSource, order chartOrder) (foundChart, error) {
	wanted := &sourcev1.HelmChart{}
	spec := &wanted.Spec
	if err := json.Unmarshal([]byte(order.template), spec); err != nil {
		return foundChart{}, stalled.fail(v1alpha1.RenderFailedReason, "a field of spec.chart.spec has the wrong type; quote a version that looks like a number")
	}
	spec.SourceRef, spec.Suspend = sourcev1.LocalHelmChartSourceReference{Kind: order.source.Kind, Name: order.source.Name}, false
	spec.Version, spec.ReconcileStrategy = cmp.Or(spec.Version, "*"), cmp.Or(spec.ReconcileStrategy, sourcev1.ReconcileStrategyChartVersion)
	spec.Interval.Duration = cmp.Or(spec.Interval.Duration, chartInterval)
	if spec.Verify != nil {
		spec.Verify.Provider = cmp.Or(spec.Verify.Provider, "cosign")
	}
	wanted.Labels = map[string]string{ownerLabel: string(s.object.UID)}
	if shard, ok := from.GetLabels()[shardLabel]; ok {
		wanted.Labels[shardLabel] = shard
	}
	// Any change gives another name, so no artifact is ever that of an earlier spec or repository.
	data, err := json.Marshal(wanted)
	if err != nil {
		return foundChart{}, err
	}
	wanted.Namespace, wanted.Name = order.source.Namespace, fmt.Sprintf("flux-transform-%.10x", sha256.Sum256(append(data, selectionOf(from)...)))
	ref := refer(wanted, sourcev1.HelmChartKind, "", wanted.Name)
	if s.charts[ref] == nil && len(s.charts) == maxCharts {
		return foundChart{}, stalled.fail(v1alpha1.RenderFailedReason, "the releases have more than %d charts; spread them over several SourceTransforms", maxCharts)
	}
	s.charts[ref] = wanted

	found, err := s.readSource(ref)
	chart, _ := found.(*sourcev1.HelmChart)
	switch {
	case err != nil:
		return foundChart{}, err
	case chart == nil || !isAsWanted(chart, wanted):
		return awaitChart(false, "%s", whyNotCurrent(ref, wanted)), nil
	case !isCurrent(chart):
		return awaitChart(false, "%s", whyNotCurrent(ref, chart)), nil
	}
	return s.builtChart(chart)
}

func isAsWanted(chart, wanted *sourcev1.HelmChart) bool {
	return wanted != nil && equality.Semantic.DeepEqual(chart.Spec, wanted.Spec)
}

// orderCharts has the leader create the HelmCharts that a render needs, and delete the object's others.
func (a *attempt) orderCharts(ctx context.Context, r *rendering) error {
	if !a.isLeader || a.object.Spec.Suspend || r.err != nil && len(r.supplies.charts) == 0 {
		return nil
	}
	err := a.dropCharts(ctx, r.supplies.charts)
	for ref, wanted := range r.supplies.charts {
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
