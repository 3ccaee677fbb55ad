package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and the version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "flux-transform.dev", Version: "v1alpha1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &SourceTransform{}, &SourceTransformList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
