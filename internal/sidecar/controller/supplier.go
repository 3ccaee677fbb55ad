package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/sidecar/cluster"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// observations are what a render has asked of the cluster.
type observations struct {
	// answers has each question, as a function that asks it again and reports whether the answer is the same.
	answers []func(*supplier) bool
	// refs has the objects that were read.
	refs map[kube.Ref]bool
	// charts has the HelmCharts that the controller is to keep for it.
	charts map[kube.Ref]*sourcev1.HelmChart
	// lacksArchive is set if a download has failed.
	lacksArchive bool
}

// supplier answers the questions of one render about the cluster, and notes the answers. It is a walk.Supplier.
type supplier struct {
	*attempt
	ctx  context.Context
	view *cluster.View

	mutex sync.Mutex
	observations
	// found and archives make each answer once, so that all passes of a render get the same.
	found    map[chartOrder]foundChart
	archives map[string][]byte
	// err is the first failure to answer.
	err error
}

func (a *attempt) newSupplier(ctx context.Context, view *cluster.View) *supplier {
	return &supplier{
		attempt: a, ctx: ctx, view: view, found: map[chartOrder]foundChart{}, archives: map[string][]byte{},
		observations: observations{refs: map[kube.Ref]bool{}, charts: map[kube.Ref]*sourcev1.HelmChart{}},
	}
}

// askAgain reports whether an earlier render would now get the same answers. If so, the render takes over the
// objects that give them now, so that a HelmChart of the controller's own goes once helm-controller has that chart.
func (a *attempt) askAgain(ctx context.Context, earlier *observations, view *cluster.View) bool {
	s := a.newSupplier(ctx, view)
	if slices.ContainsFunc(earlier.answers, func(isSame func(*supplier) bool) bool { return !isSame(s) }) {
		return false
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	earlier.refs, earlier.charts = s.refs, s.charts
	return true
}

// observe asks a question, and notes a hash of the answer. ask must not hold on to the supplier.
func observe[Answer any](s *supplier, ask func(*supplier) (Answer, error)) (Answer, error) {
	sum := func(answer Answer, err error) fingerprint {
		data, jsonErr := json.Marshal(answer)
		return sha256.Sum256(fmt.Append(data, err, jsonErr))
	}
	answer, err := ask(s)
	first := sum(answer, err)
	s.answers, s.err = append(s.answers, func(later *supplier) bool { return sum(ask(later)) == first }), cmp.Or(s.err, err)
	return answer, err
}

// serve readies a job that renders charts.
func (s *supplier) serve(request *job.Request) error {
	if !request.Settings.Charts {
		return nil
	}
	capabilities, err := observe(s, func(s *supplier) (cluster.Capabilities, error) { return s.cluster.Capabilities() })
	if err != nil {
		return retried.fail(v1alpha1.RenderFailedReason, "cannot ask the API server for its version and its APIs: %v", err)
	}
	request.Artifact.Charts.Supplier = s
	request.Settings.KubeVersion, request.Settings.APIVersions = capabilities.KubeVersion, capabilities.APIVersions
	return nil
}

// failure returns nil unless a question went unanswered.
func (s *supplier) failure() error {
	if s.err == nil || errors.As(s.err, new(*failure)) {
		return s.err
	}
	// The API server's own words could quote a secret that went into a name.
	return retried.fail(v1alpha1.SourceUnavailableReason, "cannot read what a release needs from the API server (%s)",
		cmp.Or(apierrors.ReasonForError(s.err), metav1.StatusReasonServiceUnavailable))
}

// Chart implements walk.Supplier.
func (s *supplier) Chart(ctx context.Context, given walk.ChartOrder) (walk.ChartSupply, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	order := chartOrder{release: given.Release, source: kube.Ref{Kind: given.Source.Kind, Namespace: given.Source.Namespace, Name: given.Source.Name}}
	if given.Template != nil {
		order.template = string(given.Template.JSON())
	}
	if given.Pending != nil {
		order.pending = string(given.Pending.JSON())
	}
	found, ok := s.found[order]
	if !ok {
		var err error
		if found, err = observe(s, func(s *supplier) (foundChart, error) { return s.findChart(order) }); err != nil {
			return walk.ChartSupply{}, err
		}
		s.found[order] = found
	}
	var err error
	switch {
	case found.Fault != "":
		err = errors.New(found.Fault)
	case found.Awaited == "":
		found.Archive, err = s.download(ctx, found.artifact)
	}
	return found.ChartSupply, err
}

func (s *supplier) download(ctx context.Context, from *meta.Artifact) (archive []byte, err error) {
	if s.archives[from.Digest] == nil {
		s.archives[from.Digest], err = s.Sources.Archive(ctx, from)
		s.lacksArchive = s.lacksArchive || err != nil
	}
	return s.archives[from.Digest], err
}

// Values implements walk.Supplier.
func (s *supplier) Values(ref kube.Ref) *yamledit.Node {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	object, err := observe(s, func(s *supplier) (*valuesObject, error) { return s.readValues(ref) })
	if object == nil || err != nil {
		return nil
	}
	node, err := yamledit.FromStruct(object)
	s.err = cmp.Or(s.err, err)
	return node
}

// valuesObject is what counts of a ConfigMap or a Secret.
type valuesObject struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Data       map[string]string `json:"data,omitempty"`
}

// readValues returns nil for an object that does not exist or may not be read.
func (s *supplier) readValues(ref kube.Ref) (*valuesObject, error) {
	permit := s.access().Values(ref)
	if permit == kube.Denied {
		return nil, nil
	}
	s.refs[ref] = true
	object := &valuesObject{APIVersion: "v1", Kind: ref.Kind}
	ref.APIVersion = object.APIVersion
	var data []byte
	var err error
	if permit == kube.Allowed {
		var own unstructured.Unstructured
		own.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(ref.Kind))
		if err = s.server.Get(s.ctx, keyOf(ref), &own); err == nil {
			data, err = own.MarshalJSON()
		}
	} else {
		data, err = s.view.JSON(ref)
	}
	switch {
	case errors.Is(err, cluster.ErrDenied), live.IsMissing(err):
		return nil, nil
	case err != nil:
		return nil, client.IgnoreNotFound(err)
	}
	return object, json.Unmarshal(data, object)
}

// observers returns the objects whose last render has read an object.
func (r *Reconciler) observers(ref kube.Ref) (requests []reconcile.Request) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for key, last := range r.renderings {
		if last.observed.refs[ref] {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	return requests
}
