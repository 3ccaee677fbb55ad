package walk

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/kube"
)

// maker does what a controller does with one kind of object.
type maker interface {
	// make fills in the unit of v's object. It runs beside others, and learns of them only through v.
	// It should return early if v.waits.
	make(ctx context.Context, v *view)
}

// finisher is a maker with work that gives nothing to others, and is done once, when all objects are known.
type finisher interface {
	finish(ctx context.Context, v *view)
}

// The kinds that the walk knows, each as a reference without a name.
var (
	kustomizationKind  = kube.Ref{Group: kube.FluxKustomizationGroup, Kind: "Kustomization"}
	gitKind            = kube.Ref{Group: sourceGroup, Kind: "GitRepository"}
	generatorKind      = kube.Ref{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	resourceSetKind    = kube.Ref{Group: generate.OperatorGroup, Kind: "ResourceSet"}
	providerKind       = kube.Ref{Group: generate.OperatorGroup, Kind: "ResourceSetInputProvider"}
	instanceKind       = kube.Ref{Group: generate.OperatorGroup, Kind: "FluxInstance"}
	transformKind      = kube.Ref{Group: "flux-transform.dev", Kind: "SourceTransform"}
	releaseKind        = kube.Ref{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	ociKind            = kube.Ref{Group: sourceGroup, Kind: "OCIRepository"}
	helmRepositoryKind = kube.Ref{Group: sourceGroup, Kind: "HelmRepository"}
	helmChartKind      = kube.Ref{Group: sourceGroup, Kind: "HelmChart"}
	artifactKind       = kube.Ref{Group: sourceGroup, Kind: "ExternalArtifact"}
)

const sourceGroup = "source.toolkit.fluxcd.io"

var makers = map[kube.Ref]maker{
	kustomizationKind: kustomizationMaker{},
	generatorKind:     generatorMaker{},
	resourceSetKind:   resourceSetMaker{},
	instanceKind:      instanceMaker{},
	transformKind:     transformMaker{},
	releaseKind:       releaseMaker{},
}

// maker returns nil for a note, and for an object that makes no others.
func (k key) maker() maker {
	if k.topic != 0 {
		return nil
	}
	return makers[kindOf(k.Ref)]
}

func kindOf(ref kube.Ref) kube.Ref { return kube.Ref{Group: ref.APIGroup(), Kind: ref.Kind} }

func named(kind kube.Ref, namespace, name string) kube.Ref {
	kind.Namespace, kind.Name = namespace, name
	return kind
}

// matters reports whether any task may read an object. Others are not kept.
func matters(ref kube.Ref) bool {
	group := ref.APIGroup()
	return makers[kindOf(ref)] != nil || group == sourceGroup || kindOf(ref) == providerKind ||
		group == "" && (ref.Kind == "ConfigMap" || ref.Kind == "Secret")
}
