package controller

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	runtimeobject "github.com/fluxcd/pkg/runtime/object"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/sidecar/cluster"
)

// chartOrder is a walk.ChartOrder, with JSON for its trees.
type chartOrder struct {
	release, source   kube.Ref
	template, pending string
}

// foundChart is a chart without the bytes of its archive, or why there is none.
type foundChart struct {
	walk.ChartSupply
	// Fault is set if someone must act before there is a chart.
	Fault    string
	artifact *meta.Artifact
}

func awaitChart(format string, arguments ...any) foundChart {
	return foundChart{ChartSupply: walk.ChartSupply{Awaited: fmt.Sprintf(format, arguments...)}}
}

func noChart(format string, arguments ...any) foundChart {
	return foundChart{Fault: fmt.Sprintf(format, arguments...)}
}

// findChart returns the chart that a release names. Its error is a failure to ask the API server.
func (s *supplier) findChart(order chartOrder) (foundChart, error) {
	ref := order.source
	isChart := ref.Kind == sourcev1.OCIRepositoryKind || ref.Kind == sourcev1.HelmChartKind || ref.Kind == sourcev1.ExternalArtifactKind
	if sourceKinds[ref.Kind] == nil || isChart != (order.template == "") {
		return noChart("a release cannot name a %s here", ref.Kind), nil
	}
	if allowed, err := s.mayUse(ref); !allowed {
		return noChart("%s is in another namespace; give the SourceTransform a serviceAccountName that may read it", ref), err
	}
	from, err := s.readSource(ref)
	switch {
	case err != nil:
		return foundChart{}, err
	case order.pending != "" && (from == nil || !selectsAlike(from, ref.Kind, order.pending)):
		return awaitChart("Flux has yet to apply %s", ref), nil
	case from == nil:
		return noChart("%s does not exist", ref), nil
	case !isChart:
		return s.packedChart(from, order)
	default:
		return chartOf(ref, from), nil
	}
}

// mayUse reports whether the SourceTransform may see the charts of a source.
func (s *supplier) mayUse(ref kube.Ref) (bool, error) {
	if s.Namespace != "" && ref.Namespace != s.Namespace {
		return false, nil
	}
	if permit := s.access().Chart(ref); permit != kube.AsAccount {
		return permit == kube.Allowed, nil
	}
	ref.APIVersion = sourcev1.GroupVersion.String()
	switch _, err := s.view.JSON(ref); {
	case errors.Is(err, cluster.ErrDenied):
		return false, nil
	case live.IsMissing(err):
		return true, nil
	default:
		return err == nil, err
	}
}

// readSource is getSource, and makes a change to that source wake the SourceTransform.
func (s *supplier) readSource(ref kube.Ref) (source, error) {
	s.refs[ref] = true
	return s.getSource(s.ctx, ref)
}

// chartOf returns the chart that is the artifact of a source.
func chartOf(ref kube.Ref, from source) foundChart {
	if !isCurrent(from) {
		return whyNotCurrent(ref, from)
	}
	found := foundChart{artifact: from.GetArtifact()}
	found.ArchiveDigest = found.artifact.Digest
	switch revision := found.artifact.Revision; from := from.(type) {
	case *sourcev1.HelmChart:
		found.Version = revision
		if len(from.Spec.ValuesFiles) > 0 {
			// The suffix is then the generation of the HelmChart. With =, the version matches whatever suffix its repository has.
			found.Version, found.Revision, _ = strings.Cut("="+revision, "+")
		}
	case *sourcev1.OCIRepository:
		found.Revision, found.Digest = revision, revision
		if tag, digest, hasTag := strings.Cut(revision, "@"); hasTag {
			found.Version, found.Digest = tag, digest
		}
		object, _ := json.Marshal(&sourcev1.OCIRepository{ // It came from JSON.
			ObjectMeta: metav1.ObjectMeta{Namespace: from.Namespace, Labels: from.Labels}, Spec: from.Spec,
		})
		found.Repository = string(object)
	default:
		if strings.Contains(revision, ":") {
			found.Revision = revision
		}
	}
	return found
}

// isCurrent reports whether helm-controller takes a source's artifact for that of its present spec. It goes by
// observedGeneration, since source-controller sets the condition ArtifactInStorage before it changes the artifact.
func isCurrent(from source) bool {
	if repository, ok := from.(*sourcev1.HelmRepository); ok && repository.Spec.Type == sourcev1.HelmRepositoryTypeOCI {
		return true // It has no status.
	}
	_, isExternal := from.(*sourcev1.ExternalArtifact) // Its spec does not select its artifact.
	observed, _ := runtimeobject.GetStatusObservedGeneration(from)
	return (isExternal || observed == from.GetGeneration()) && from.GetArtifact() != nil && !conditions.IsStalled(from)
}

func whyNotCurrent(ref kube.Ref, from source) foundChart {
	if ready := conditions.Get(from, meta.ReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse && ready.ObservedGeneration == from.GetGeneration() {
		return noChart("%s is not ready: %s", ref, ready.Message)
	}
	return awaitChart("source-controller has yet to fetch %s", ref)
}

// selectsAlike reports whether a source would give the same with another spec, in JSON.
func selectsAlike(from source, kind, spec string) bool {
	pending := sourceKinds[kind]()
	err := json.Unmarshal([]byte(`{"spec":`+spec+`}`), pending)
	return err == nil && selectionOf(pending) == selectionOf(from)
}

// selectionOf spells the fields that decide what a source gives, with the API server's defaults.
func selectionOf(from source) string {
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
