package v1alpha1

import (
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The reasons of the Ready condition, beside Flux's Succeeded, AccessDenied and DependencyNotReady.
const (
	// InvalidSpecReason is for a spec that no source could make work.
	InvalidSpecReason = "InvalidSpec"
	// SourceUnavailableReason is for a source that is missing, or whose artifact cannot be had.
	SourceUnavailableReason = "SourceUnavailable"
	// VariablesUnavailableReason is for a ConfigMap, a Secret or a live object that cannot be read.
	VariablesUnavailableReason = "VariablesUnavailable"
	// RenderFailedReason is for faults in the source's files. Diagnostics has them.
	RenderFailedReason = "RenderFailed"
	// WaitingForValueReason is for objects that lack a live value. Waiting has them.
	WaitingForValueReason = "WaitingForValue"
	// PublishFailedReason is for an artifact that cannot be stored or announced.
	PublishFailedReason = "PublishFailed"
)

// ReleasesWaitingCondition is true while the artifact has a HelmRelease that waits for its chart. Waiting lists them.
const ReleasesWaitingCondition = "ReleasesWaiting"

// The reasons of ReleasesWaitingCondition.
const (
	// WaitingForChartReason is for charts that source-controller is about to fetch.
	WaitingForChartReason = "WaitingForChart"
	// UnusableChartReason is for a chart that is missing, broken or denied.
	UnusableChartReason = "UnusableChart"
)

// SourceTransformStatus is what was last published, and how the last attempt went.
type SourceTransformStatus struct {
	meta.ReconcileRequestStatus `json:",inline"`

	// ObservedGeneration is the generation that the conditions are about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready, and Reconciling or Stalled while that is false. ReleasesWaiting is there while a release lacks its chart.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Artifact is the last good output. Its revision is the source's, followed by its own digest.
	// +optional
	Artifact *meta.Artifact `json:"artifact,omitempty"`
	// SourceRevision is the revision of the source that Artifact was made from.
	// +optional
	SourceRevision string `json:"sourceRevision,omitempty"`
	// Counts describes Artifact.
	// +optional
	Counts *Counts `json:"counts,omitempty"`
	// Inventory is a versioned digest of which objects Artifact holds, so that
	// none of them is held back later. It is only for the controller.
	// +optional
	Inventory string `json:"inventory,omitempty"`

	// LastAttemptedRevision is the revision of the source that Diagnostics and Waiting are about.
	// +optional
	LastAttemptedRevision string `json:"lastAttemptedRevision,omitempty"`
	// Diagnostics are the first faults of the last render, errors first.
	// +optional
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// Waiting lists the first places that lack a live value or a chart, and what each waits for.
	// +optional
	Waiting []Diagnostic `json:"waiting,omitempty"`
}

// Counts says how much a render did.
type Counts struct {
	// Objects counts the objects that the output holds or generates.
	Objects int `json:"objects"`
	// Changes counts the values that were changed, images too.
	Changes int `json:"changes"`
	// Images counts the image references that were mirrored.
	Images int `json:"images"`
	// Warnings counts the warnings.
	Warnings int `json:"warnings"`
	// Moved counts the Kustomizations in the output that were given a SourceTransform.
	// +optional
	Moved int `json:"moved,omitempty"`
	// NotMoved counts those that have to stay on stock Flux. Diagnostics says why.
	// +optional
	NotMoved int `json:"notMoved,omitempty"`
}

// Diagnostic is a fault at a place in the source. It never holds a secret value.
type Diagnostic struct {
	// Severity is error or warning.
	Severity string `json:"severity"`
	// Rule names the sort of fault.
	Rule string `json:"rule"`
	// File is a path in the source, or a field of the spec.
	// +optional
	File string `json:"file,omitempty"`
	// Line counts from 1.
	// +optional
	Line int `json:"line,omitempty"`
	// Column counts characters, from 1.
	// +optional
	Column int `json:"column,omitempty"`
	// Object is Kind/name or Kind/namespace/name.
	// +optional
	Object string `json:"object,omitempty"`
	// Field is a path in that object.
	// +optional
	Field string `json:"field,omitempty"`
	// Message says what is wrong.
	Message string `json:"message"`
	// Fix says what to do about it.
	// +optional
	Fix string `json:"fix,omitempty"`
}
