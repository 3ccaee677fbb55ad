package imagescan

import "github.com/flux-transform/flux-transform/internal/kube"

// role is what a field of a particular kind is, where the general rules cannot tell.
type role uint8

const (
	// isImage holds a reference, whatever it looks like.
	isImage role = iota + 1
	isRegistry
	isHelmValues
	// isOverrides is a list of entries like those of images:, or one such entry.
	isOverrides
	// isOverrideStrings is a list of NAME=REFERENCE, or of a reference that is both.
	isOverrideStrings
	isOCISource
	// isVariables holds named values, like a container's env.
	isVariables
	// isLeft is never rewritten, nor is anything below it. Its images are listed only if the rule has a reason.
	isLeft
	// isExpected marks a kind that runs a default image unless this field is set. An empty path stands for any field.
	isExpected
)

// kindRules is all that this package knows of particular kinds. A group also
// covers its subgroups, and * stands for any group, kind or key. Paths leave
// list indexes out.
var kindRules = []Rule{
	rule("", "ConfigMap", "data", isVariables, nil),
	rule("", "ConfigMap", "binaryData", isLeft, nil),
	rule("", "Secret", "stringData", isVariables, nil),
	rule("", "Secret", "data", isLeft, nil),
	rule("*", "*", "status", isLeft, nil),
	rule("*", "*", `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`, isLeft, nil),
	rule("admissionregistration.k8s.io", "ValidatingAdmissionPolicy", "spec", isLeft, policy),

	rule(kube.KustomizeGroup, "*", "images", isOverrides, nil),
	rule("", TransformerKind, "imageTag", isOverrides, nil),
	rule(kube.KustomizeGroup, "*", "configMapGenerator.literals", isVariables, nil),
	rule(kube.KustomizeGroup, "*", "secretGenerator", isLeft, nil),
	rule(kube.KustomizeGroup, "*", "resources", isLeft, nil),
	rule(kube.KustomizeGroup, "*", "helmCharts.valuesInline", isHelmValues, nil),

	rule(kube.FluxKustomizationGroup, "Kustomization", "spec.images", isOverrides, nil),
	rule(kube.FluxKustomizationGroup, "Kustomization", "spec.postBuild.substitute", isVariables, nil),
	rule("helm.toolkit.fluxcd.io", "HelmRelease", "spec.values", isHelmValues, nil),
	rule("helm.toolkit.fluxcd.io", "HelmRelease", "", isExpected, unseenChart),
	rule("helm.toolkit.fluxcd.io", "HelmRelease", "spec.postRenderers.kustomize.images", isOverrides, nil),
	rule("source.toolkit.fluxcd.io", "OCIRepository", "spec.url", isOCISource, nil),
	rule("source.toolkit.fluxcd.io", "HelmRepository", "spec.url", isOCISource, nil),
	rule("image.toolkit.fluxcd.io", "ImageRepository", "spec.image", isLeft, scanned),
	rule("fluxcd.controlplane.io", "FluxInstance", "spec.distribution.registry", isRegistry, nil),
	rule("flux-transform.dev", "SourceTransform", "spec.images", isLeft, nil),

	rule("argoproj.io", "Application", "spec.*.helm", isHelmValues, nil),
	rule("argoproj.io", "ApplicationSet", "spec.template.spec.*.helm", isHelmValues, nil),
	rule("argoproj.io", "Application", "spec.*.kustomize.images", isOverrideStrings, nil),
	rule("argoproj.io", "ApplicationSet", "spec.template.spec.*.kustomize.images", isOverrideStrings, nil),
	rule("helm.cattle.io", "*", "spec.valuesContent", isHelmValues, nil),

	rule("monitoring.coreos.com", "*", "spec.image", isImage, nil),
	rule("monitoring.coreos.com", "*", "spec.baseImage", isImage, nil),
	rule("monitoring.coreos.com", "Prometheus", "spec.image", isExpected, nil),
	rule("monitoring.coreos.com", "Alertmanager", "spec.image", isExpected, nil),
	rule("postgresql.cnpg.io", "Cluster", "spec.imageName", isImage, nil),
	rule("postgresql.cnpg.io", "Cluster", "spec.imageCatalogRef", isExpected, nil),
	rule("k8s.elastic.co", "*", "spec.image", isImage, nil),
	rule("rabbitmq.com", "RabbitmqCluster", "spec.image", isImage, nil),
	rule("rabbitmq.com", "RabbitmqCluster", "spec.image", isExpected, nil),
	rule("pkg.crossplane.io", "*", "spec.package", isImage, nil),
	rule("operator.tigera.io", "Installation", "spec.registry", isRegistry, nil),

	rule("kpack.io", "*", "spec.tag", isLeft, pushed),
	rule("kpack.io", "*", "spec.additionalTags", isLeft, pushed),
	rule("kpack.io", "*", "spec.cache", isLeft, pushed),
	rule("constraints.gatekeeper.sh", "*", "spec", isLeft, policy),
	rule("templates.gatekeeper.sh", "*", "spec", isLeft, nil),
	rule("policy.sigstore.dev", "*", "spec", isLeft, policy),
	rule("config.openshift.io", "*", "spec", isLeft, policy),
}
