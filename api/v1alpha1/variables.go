package v1alpha1

// SubstituteReference names a ConfigMap or a Secret whose entries are variables.
type SubstituteReference struct {
	// Kind is ConfigMap or Secret.
	// +kubebuilder:validation:Enum=ConfigMap;Secret
	Kind string `json:"kind"`
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Optional takes a missing object as empty.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// LiveValue is a variable that takes its value from a field of an object.
//
// +kubebuilder:validation:XValidation:rule="!has(self.value) || has(self.pattern)",message="value needs a pattern"
type LiveValue struct {
	// Name is the variable's name.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	Name string `json:"name"`
	// SourceRef is the object.
	SourceRef ObjectReference `json:"sourceRef"`
	// SourcePath is a JSONPath to one field. It may end in a slice of a string, such as [0:-6].
	// +kubebuilder:validation:MinLength=1
	SourcePath string `json:"sourcePath"`
	// Pattern is a regular expression (RE2) that the field must match.
	// +optional
	Pattern string `json:"pattern,omitempty"`
	// Value is the result, with \1 or $1 for a group of Pattern. The default is its only group, or else the whole match.
	// +optional
	Value string `json:"value,omitempty"`
	// Default is the value while the object or its field is missing or empty.
	// +optional
	Default *string `json:"default,omitempty"`
}

// ObjectReference names an object of any kind.
type ObjectReference struct {
	// APIVersion gives the object's group and version. Without it and Group, the kind is a core one.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// Group stands in for APIVersion, whatever the version.
	// +optional
	Group string `json:"group,omitempty"`
	// Kind is the object's kind.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Namespace defaults to that of the SourceTransform.
	// +optional
	Namespace string `json:"namespace,omitempty"`
}
