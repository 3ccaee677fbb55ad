// Package v1alpha1 is the API of the sidecar, in the group flux-transform.dev.
//
// +kubebuilder:object:generate=true
// +groupName=flux-transform.dev
package v1alpha1

//go:generate go tool -modfile=../../tools/controller-gen/go.mod controller-gen object crd paths=. output:crd:dir=../../charts/flux-transform/crds
//go:generate go tool -modfile=../../tools/controller-gen/go.mod controller-gen crd paths=. output:crd:dir=../../deploy/sidecar
