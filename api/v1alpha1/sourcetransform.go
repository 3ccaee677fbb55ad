package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// SourceTransformKind is the kind of a SourceTransform.
	SourceTransformKind = "SourceTransform"
	// Finalizer holds a SourceTransform until its ExternalArtifact and its files are gone.
	Finalizer = "flux-transform.dev/finalizer"
)

// SourceTransform renders a Flux source, and publishes the result as an
// ExternalArtifact of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=stf,categories=fluxcd
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.sourceRef.name`
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.status.counts.objects`
// +kubebuilder:printcolumn:name="Suspended",type=boolean,JSONPath=`.spec.suspend`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="self.spec.sourceRef.kind != 'ExternalArtifact' || self.spec.sourceRef.name != self.metadata.name || has(self.spec.sourceRef.__namespace__)",message="a SourceTransform cannot take its own ExternalArtifact as its source"
type SourceTransform struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec SourceTransformSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SourceTransformStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions of the status.
func (in *SourceTransform) GetConditions() []metav1.Condition { return in.Status.Conditions }

// SetConditions replaces the conditions of the status.
func (in *SourceTransform) SetConditions(conditions []metav1.Condition) {
	in.Status.Conditions = conditions
}

// SourceTransformList is a list of SourceTransforms.
//
// +kubebuilder:object:root=true
type SourceTransformList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SourceTransform `json:"items"`
}
