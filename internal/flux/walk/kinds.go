package walk

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/kube"
)

// The kinds that the walk knows, each as a reference without a name.
var (
	kustomizationKind  = kube.Ref{Group: kube.FluxKustomizationGroup, Kind: "Kustomization"}
	gitKind            = kube.Ref{Group: kube.SourceGroup, Kind: "GitRepository"}
	generatorKind      = kube.Ref{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	resourceSetKind    = kube.Ref{Group: kube.OperatorGroup, Kind: "ResourceSet"}
	providerKind       = kube.Ref{Group: kube.OperatorGroup, Kind: "ResourceSetInputProvider"}
	instanceKind       = kube.Ref{Group: kube.OperatorGroup, Kind: "FluxInstance"}
	transformKind      = kube.Ref{Group: kube.OwnGroup, Kind: "SourceTransform"}
	releaseKind        = kube.Ref{Group: kube.HelmGroup, Kind: "HelmRelease"}
	ociKind            = kube.Ref{Group: kube.SourceGroup, Kind: "OCIRepository"}
	helmRepositoryKind = kube.Ref{Group: kube.SourceGroup, Kind: "HelmRepository"}
	helmChartKind      = kube.Ref{Group: kube.SourceGroup, Kind: "HelmChart"}
	artifactKind       = kube.Ref{Group: kube.SourceGroup, Kind: "ExternalArtifact"}
)

// maker returns the method that does what a controller does with an object. It is nil for a note, and for an object that makes no others.
// A maker fills in the unit of its view. It runs beside others, learns of them only through the view, and returns early if that waits.
func (k key) maker() func(*view, context.Context) {
	if k.topic != 0 {
		return nil
	}
	switch kindOf(k.Ref) {
	case kustomizationKind:
		return (*view).makeKustomization
	case generatorKind:
		return (*view).makeGenerator
	case resourceSetKind:
		return (*view).makeResourceSet
	case instanceKind:
		return (*view).makeInstance
	case transformKind:
		return (*view).makeTransform
	case releaseKind:
		return (*view).makeRelease
	default:
		return nil
	}
}

func kindOf(ref kube.Ref) kube.Ref { return kube.Ref{Group: ref.APIGroup(), Kind: ref.Kind} }

func named(kind kube.Ref, namespace, name string) kube.Ref {
	kind.Namespace, kind.Name = namespace, name
	return kind
}

// matters reports whether any task may read an object. Others are not kept.
func matters(ref kube.Ref) bool {
	group := ref.APIGroup()
	return key{Ref: ref}.maker() != nil || group == kube.SourceGroup || kindOf(ref) == providerKind ||
		group == "" && (ref.Kind == "ConfigMap" || ref.Kind == "Secret")
}
