package main

import (
	"reflect"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	automationv1 "github.com/fluxcd/image-automation-controller/api/v1"
	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	notificationv1 "github.com/fluxcd/notification-controller/api/v1"
	notificationv1beta3 "github.com/fluxcd/notification-controller/api/v1beta3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	watcherv1beta1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	extensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubernetes "k8s.io/client-go/kubernetes/scheme"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1alpha2 "sigs.k8s.io/gateway-api/apis/v1alpha2"
	gatewayv1alpha3 "sigs.k8s.io/gateway-api/apis/v1alpha3"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"
	gatewayx "sigs.k8s.io/gateway-api/apisx/v1alpha1"
	kustomize "sigs.k8s.io/kustomize/api/types"
)

// upstreamKinds returns the Go type of each kind, by "apiVersion kind".
func upstreamKinds() (map[string]reflect.Type, error) {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		kubernetes.AddToScheme, extensionsv1.AddToScheme, registrationv1.AddToScheme,
		sourcev1.AddToScheme, kustomizev1.AddToScheme, helmv2.AddToScheme,
		notificationv1.AddToScheme, notificationv1beta3.AddToScheme,
		reflectorv1.AddToScheme, automationv1.AddToScheme, watcherv1beta1.AddToScheme,
		gatewayv1.Install, gatewayv1beta1.Install, gatewayv1alpha2.Install, gatewayv1alpha3.Install,
		gatewayx.Install,
	)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}

	kustomization := reflect.TypeFor[kustomize.Kustomization]()
	kinds := map[string]reflect.Type{
		kustomize.KustomizationVersion + " " + kustomize.KustomizationKind: kustomization,
		kustomize.ComponentVersion + " " + kustomize.ComponentKind:         kustomization,
		"meta.k8s.io/v1 PartialObjectMetadata":                             reflect.TypeFor[metav1.PartialObjectMetadata](),
	}
	for gvk, goType := range scheme.AllKnownTypes() {
		// Lists and request options have no object metadata, and are not manifests.
		if _, isObject := reflect.New(goType).Interface().(metav1.Object); isObject {
			kinds[gvk.GroupVersion().String()+" "+gvk.Kind] = goType
		}
	}
	return kinds, nil
}
