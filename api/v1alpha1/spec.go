package v1alpha1

import "github.com/fluxcd/pkg/apis/kustomize"

// SourceTransformSpec says what to render, and how.
//
// +kubebuilder:validation:XValidation:rule="!has(self.build) || !has(self.include) && !has(self.exclude)",message="include and exclude have no effect with build"
// +kubebuilder:validation:XValidation:rule="has(self.build) || !has(self.recursive) || !self.recursive",message="recursive needs build"
// +kubebuilder:validation:XValidation:rule="has(self.build) || !has(self.charts) || !self.charts",message="charts needs build"
type SourceTransformSpec struct {
	// SourceRef is the source to render.
	SourceRef SourceReference `json:"sourceRef"`
	// Build runs kustomize before the transform. Without it, the source's files keep their layout.
	// +optional
	Build *Build `json:"build,omitempty"`
	// Recursive gives each Flux Kustomization in the output a SourceTransform of its own, which is
	// recursive too and has the Images, Ignore, Charts, Undefined and AllowEmpty of this one. It needs Build.
	// +optional
	Recursive bool `json:"recursive,omitempty"`
	// Charts renders each HelmRelease with the chart that source-controller has fetched, to type its
	// values and to move the chart's images to the mirror. It needs Build.
	// +optional
	Charts bool `json:"charts,omitempty"`
	// Include limits the transform to files that match, as in .gitignore. Others are copied.
	// +optional
	Include []string `json:"include,omitempty"`
	// Exclude lists patterns of files that are copied as they are.
	// +optional
	Exclude []string `json:"exclude,omitempty"`

	// Substitute gives variables their values. It wins over ValuesFrom and SubstituteFrom.
	// +optional
	Substitute map[string]string `json:"substitute,omitempty"`
	// SubstituteFrom lists ConfigMaps and Secrets of variables, in this namespace. A later one wins.
	// +optional
	SubstituteFrom []SubstituteReference `json:"substituteFrom,omitempty"`
	// ValuesFrom lists variables that take their values from the fields of live objects.
	// +kubebuilder:validation:MaxItems=200
	// +listType=map
	// +listMapKey=name
	// +optional
	ValuesFrom []LiveValue `json:"valuesFrom,omitempty"`
	// ServiceAccountName is the account, in this namespace, that live objects are read as.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Always substitutes even when there is no variable, so that defaults apply.
	// +optional
	Always bool `json:"always,omitempty"`
	// Undefined says what becomes of a placeholder whose variable has no value. The default is error.
	// +kubebuilder:validation:Enum=error;empty;keep
	// +optional
	Undefined string `json:"undefined,omitempty"`
	// Seal opts each object that still holds a placeholder or an escape out of Flux's own
	// substitution. By default it is on if substitution runs, except under keep.
	// +optional
	Seal *bool `json:"seal,omitempty"`
	// RepairTypes quotes a literal number or boolean in a field that must be a string.
	// +optional
	RepairTypes bool `json:"repairTypes,omitempty"`
	// Schema lists CRD files, and folders of CRDs or JSON schemas, in the source. They win over the cluster's.
	// +optional
	Schema []string `json:"schema,omitempty"`
	// Images says where images are pulled from.
	// +optional
	Images Images `json:"images,omitzero"`
	// Ignore lists the errors to accept. With image-collision, two images may get one name in the mirror.
	// +kubebuilder:validation:items:Enum=image-collision
	// +optional
	Ignore []string `json:"ignore,omitempty"`
	// Limits lower the controller's limits.
	// +optional
	Limits Limits `json:"limits,omitzero"`
	// AllowEmpty publishes an artifact without any object, from which Flux prunes everything.
	// +optional
	AllowEmpty bool `json:"allowEmpty,omitempty"`

	// DependsOn lists Kustomizations that must be ready before a new artifact is
	// published; those that share the upstream source, at its revision.
	// +optional
	DependsOn []Dependency `json:"dependsOn,omitempty"`
	// Suspend stops new artifacts. The last one is still served.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// SourceReference names a Flux source.
type SourceReference struct {
	// Kind is the source's kind.
	// +kubebuilder:validation:Enum=GitRepository;OCIRepository;Bucket;ExternalArtifact
	Kind string `json:"kind"`
	// Name is the source's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Namespace defaults to that of the SourceTransform. Another one needs --no-cross-namespace-refs=false.
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// Build has the fields of a Flux Kustomization that shape its build.
type Build struct {
	// Path is the folder to build. The default is the top of the source.
	// +optional
	Path string `json:"path,omitempty"`
	// Components lists kustomize components, from Path.
	// +optional
	Components []string `json:"components,omitempty"`
	// IgnoreMissingComponents passes over components that do not exist.
	// +optional
	IgnoreMissingComponents bool `json:"ignoreMissingComponents,omitempty"`
	// Patches lists strategic merge and JSON patches.
	// +optional
	Patches []kustomize.Patch `json:"patches,omitempty"`
	// Images changes the names, tags and digests of images, before they are mirrored.
	// +optional
	Images []kustomize.Image `json:"images,omitempty"`
	// TargetNamespace sets the namespace of every object.
	// +optional
	TargetNamespace string `json:"targetNamespace,omitempty"`
	// NamePrefix goes before the name of every object.
	// +optional
	NamePrefix string `json:"namePrefix,omitempty"`
	// NameSuffix goes after the name of every object.
	// +optional
	NameSuffix string `json:"nameSuffix,omitempty"`
	// BuildMetadata has kustomize annotate each object with where it came from.
	// +kubebuilder:validation:items:Enum=originAnnotations;transformerAnnotations
	// +optional
	BuildMetadata []string `json:"buildMetadata,omitempty"`
}

// Dependency names a Flux Kustomization.
type Dependency struct {
	// Name is the Kustomization's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Namespace defaults to that of the SourceTransform. Another one needs --no-cross-namespace-refs=false.
	// +optional
	Namespace string `json:"namespace,omitempty"`
}
