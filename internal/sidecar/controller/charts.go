package controller

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/input/fetch"
	"github.com/flux-transform/flux-transform/internal/job"
)

type chartSource interface {
	source
	conditions.Getter
}

var chartSourceKinds = map[string]func() chartSource{
	sourcev1.HelmRepositoryKind:   func() chartSource { return &sourcev1.HelmRepository{} },
	sourcev1.GitRepositoryKind:    func() chartSource { return &sourcev1.GitRepository{} },
	sourcev1.BucketKind:           func() chartSource { return &sourcev1.Bucket{} },
	sourcev1.OCIRepositoryKind:    func() chartSource { return &sourcev1.OCIRepository{} },
	sourcev1.HelmChartKind:        func() chartSource { return &sourcev1.HelmChart{} },
	sourcev1.ExternalArtifactKind: func() chartSource { return &sourcev1.ExternalArtifact{} },
}

// chartOrder is a job.ChartOrder, with JSON for its trees.
type chartOrder struct {
	source            kube.Ref
	template, pending string
}

// foundChart lacks only the archive's bytes.
type foundChart struct {
	job.ChartSupply
	artifact *meta.Artifact
}

func awaitChart(needsOutput bool, format string, arguments ...any) foundChart {
	return foundChart{ChartSupply: job.ChartSupply{Awaited: fmt.Sprintf(format, arguments...), NeedsOutput: needsOutput}}
}

// findChart gives a chart only if it is the one that helm-controller will get once the output is applied.
func (s *supplier) findChart(order chartOrder) (foundChart, error) {
	ref := order.source
	isChart := ref.Kind == sourcev1.OCIRepositoryKind || ref.Kind == sourcev1.HelmChartKind || ref.Kind == sourcev1.ExternalArtifactKind
	if chartSourceKinds[ref.Kind] == nil || isChart != (order.template == "") {
		return foundChart{}, stalled.fail(v1alpha1.RenderFailedReason, "a release cannot name a %s here", ref.Kind)
	}
	if err := s.checkNamespace(ref); err != nil {
		return foundChart{}, err
	}
	from, err := s.readSource(ref)
	switch {
	case err != nil:
		return foundChart{}, err
	case from == nil:
		return awaitChart(true, "%s does not exist yet", ref), nil
	case order.pending != "" && !selectsAlike(from, ref.Kind, order.pending):
		return awaitChart(true, "%s has yet to be changed as this revision says", ref), nil
	case !isCurrent(from):
		// What it lacks, such as its credentials, may come with it.
		return awaitChart(order.pending != "" && conditions.IsFalse(from, meta.ReadyCondition), "%s", whyNotCurrent(ref, from)), nil
	case !isChart:
		return s.ownChart(from, order)
	}
	found := foundChart{artifact: from.GetArtifact()}
	found.Digest = found.artifact.Digest
	switch from := from.(type) {
	case *sourcev1.OCIRepository:
		r := cmp.Or(from.Spec.Reference, &sourcev1.OCIRepositoryRef{})
		found.Revision, found.Floats = found.artifact.Revision, !fetch.OCIRepository{Digest: r.Digest, SemVer: r.SemVer, Tag: r.Tag}.IsPinned()
	case *sourcev1.HelmChart:
		return s.builtChart(from)
	}
	return found, nil
}

// builtChart takes a HelmChart whose artifact is that of its spec.
func (s *supplier) builtChart(chart *sourcev1.HelmChart) (foundChart, error) {
	found := foundChart{artifact: chart.GetArtifact()}
	found.Digest, found.Floats = found.artifact.Digest, !fetch.Chart{Version: chart.Spec.Version}.IsPinned()
	ref := refer(chart, chart.Spec.SourceRef.Kind, "", chart.Spec.SourceRef.Name)
	if ref.Kind != sourcev1.GitRepositoryKind && ref.Kind != sourcev1.BucketKind {
		return found, nil
	}
	// One commit can change both a release and its chart.
	from, err := s.readSource(ref)
	if from == nil || from.GetArtifact() == nil {
		return found, err
	}
	if revision := from.GetArtifact().Revision; chart.Status.ObservedSourceArtifactRevision != revision || conditions.IsTrue(chart, sourcev1.ArtifactOutdatedCondition) {
		return awaitChart(false, "source-controller has not packed it from revision %s of %s", revision, ref), nil
	}
	found.Floats = false
	if git, ok := from.(*sourcev1.GitRepository); ok && ref != sourceOf(s.object) {
		r := cmp.Or(git.Spec.Reference, &sourcev1.GitRepositoryRef{})
		found.Floats = !fetch.GitRepository{Commit: r.Commit, Name: r.Name, Tag: r.Tag, SemVer: r.SemVer, Branch: r.Branch}.IsPinned()
	}
	return found, nil
}

// readSource returns nil for a source that does not exist.
func (s *supplier) readSource(ref kube.Ref) (chartSource, error) {
	s.refs[ref] = true
	object := chartSourceKinds[ref.Kind]()
	switch err := s.client.Get(s.ctx, keyOf(ref), object); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", ref, err)
	}
	return object, nil
}

// isCurrent reports whether a source's artifact is that of its present spec. A later failure to fetch does not change that.
func isCurrent(from chartSource) bool {
	isSuspended := false
	switch from := from.(type) {
	case *sourcev1.ExternalArtifact: // Its spec does not select the artifact.
		return from.GetArtifact() != nil
	case *sourcev1.HelmRepository:
		if from.Spec.Type == sourcev1.HelmRepositoryTypeOCI { // It has no status.
			return true
		}
		isSuspended = from.Spec.Suspend
	case *sourcev1.GitRepository:
		isSuspended = from.Spec.Suspend
	case *sourcev1.Bucket:
		isSuspended = from.Spec.Suspend
	case *sourcev1.OCIRepository:
		isSuspended = from.Spec.Suspend
	case *sourcev1.HelmChart:
		isSuspended = from.Spec.Suspend
	}
	stored := conditions.Get(from, sourcev1.ArtifactInStorageCondition)
	return from.GetArtifact() != nil && (isSuspended || stored != nil && stored.ObservedGeneration == from.GetGeneration())
}

func whyNotCurrent(ref kube.Ref, from chartSource) string {
	if conditions.IsFalse(from, meta.ReadyCondition) {
		return fmt.Sprintf("%s is not ready: %s", ref, conditions.GetMessage(from, meta.ReadyCondition))
	}
	return fmt.Sprintf("source-controller has yet to fetch %s", ref)
}

// selectsAlike reports whether a source would give the same with another spec, in JSON.
func selectsAlike(from chartSource, kind, spec string) bool {
	pending := chartSourceKinds[kind]()
	err := json.Unmarshal([]byte(`{"spec":`+spec+`}`), pending)
	return err == nil && selectionOf(pending) == selectionOf(from)
}

// selectionOf spells the fields that decide what a source gives, with the API server's defaults.
func selectionOf(from chartSource) string {
	var fields []any
	switch from := from.(type) {
	case *sourcev1.HelmRepository:
		fields = []any{from.Spec.URL, from.Spec.SecretRef}
	case *sourcev1.GitRepository:
		fields = []any{from.Spec.URL, from.Spec.Reference}
	case *sourcev1.Bucket:
		fields = []any{from.Spec.Endpoint, from.Spec.BucketName, from.Spec.Prefix}
	case *sourcev1.OCIRepository:
		fields = []any{from.Spec.URL, from.Spec.Reference, from.Spec.LayerSelector}
	case *sourcev1.HelmChart:
		fields = []any{from.Spec.SourceRef.Kind, from.Spec.SourceRef.Name, from.Spec.Chart, cmp.Or(from.Spec.Version, "*"), fmt.Sprintf("%q", from.Spec.ValuesFiles)}
	}
	data, _ := json.Marshal(fields) // They came from JSON.
	return string(data)
}
