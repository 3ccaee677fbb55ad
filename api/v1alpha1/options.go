package v1alpha1

// These have the fields of the library's structs. A test of the controller checks that they agree.

// Images says which images go where.
type Images struct {
	// Registry is the prefix for every image that Mirror does not cover: a host, optionally with a path.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Registry string `json:"registry,omitempty"`
	// Mirror maps an origin, which is a host with an optional path, to the prefix that replaces it.
	// +optional
	Mirror map[string]string `json:"mirror,omitempty"`
	// Library adds library/ to one-part Docker Hub names.
	// +optional
	Library bool `json:"library,omitempty"`
	// KeepHost keeps the origin's host as the first path element after the prefix.
	// +optional
	KeepHost bool `json:"keepHost,omitempty"`
	// SkipImage lists globs of references to leave.
	// +optional
	SkipImage []string `json:"skipImage,omitempty"`
	// ImagePath lists more fields that hold a reference, each as KIND:PATH.
	// +optional
	ImagePath []string `json:"imagePath,omitempty"`
	// OCISources also mirrors the oci:// URLs of OCIRepository and HelmRepository objects.
	// +optional
	OCISources bool `json:"ociSources,omitempty"`
	// HTTPCharts turns each HelmRepository of HTTP into one of OCI in the mirror.
	// +optional
	HTTPCharts bool `json:"httpCharts,omitempty"`
	// PullSecret names the Secret that pods and sources log in to the mirror with. It must exist in their namespaces.
	// +optional
	PullSecret string `json:"pullSecret,omitempty"`
	// StrictImages turns each warning about an image that was left into an error.
	// +optional
	StrictImages bool `json:"strictImages,omitempty"`
}

// Limits bound the input and the output. None may be above the controller's own.
type Limits struct {
	// FileBytes bounds one file.
	// +kubebuilder:validation:Minimum=1
	// +optional
	FileBytes int `json:"fileBytes,omitempty"`
	// DocumentBytes bounds one YAML document.
	// +kubebuilder:validation:Minimum=1
	// +optional
	DocumentBytes int `json:"documentBytes,omitempty"`
	// Nodes bounds the nodes of one document, with aliases expanded.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Nodes int `json:"nodes,omitempty"`
	// Depth bounds the nesting of lists and maps.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Depth int `json:"depth,omitempty"`
	// PlaceholderDepth bounds the nesting of placeholders.
	// +kubebuilder:validation:Minimum=1
	// +optional
	PlaceholderDepth int `json:"placeholderDepth,omitempty"`
	// OutputBytes bounds what one document may grow to.
	// +kubebuilder:validation:Minimum=1
	// +optional
	OutputBytes int `json:"outputBytes,omitempty"`
	// Files bounds the number of files.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Files int `json:"files,omitempty"`
	// TreeBytes bounds all files together.
	// +kubebuilder:validation:Minimum=1
	// +optional
	TreeBytes int `json:"treeBytes,omitempty"`
	// BuildSeconds bounds the time of one build.
	// +kubebuilder:validation:Minimum=1
	// +optional
	BuildSeconds int `json:"buildSeconds,omitempty"`
	// BuildMemory bounds the memory of one build, in bytes.
	// +kubebuilder:validation:Minimum=1
	// +optional
	BuildMemory int `json:"buildMemory,omitempty"`
}
