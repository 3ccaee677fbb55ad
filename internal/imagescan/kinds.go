package imagescan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Rule gives one field of one kind a role.
type Rule struct {
	group, kind string
	path        []string
	role        role
	reason      *Reason
	syntax      syntax
}

func rule(group, kind, path string, role role, reason *Reason) Rule {
	return Rule{group: group, kind: kind, path: splitPath(path), role: role, reason: reason}
}

var (
	pathStep    = regexp.MustCompile(`\["([^"]+)"\]|\['([^']+)'\]|\[[\d*]*\]|([^./\[\]]+)`)
	pathGrammar = regexp.MustCompile(`^(?:[./]?(?:` + pathStep.String() + `))+$`)
	kindGrammar = regexp.MustCompile(`^(\w+|\*)$`)
)

func splitPath(path string) []string {
	var keys []string
	for _, step := range pathStep.FindAllStringSubmatch(path, -1) {
		if key := step[1] + step[2] + step[3]; key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// ParseImagePaths reads each KIND:PATH by which a user says that a field holds a reference.
func ParseImagePaths(texts []string) (rules []Rule, err error) {
	for _, text := range texts {
		kind, path, _ := strings.Cut(text, ":")
		path = strings.TrimPrefix(path, "$")
		if !kindGrammar.MatchString(kind) || !pathGrammar.MatchString(path) || splitPath(path) == nil {
			return nil, fmt.Errorf("the image path %q is not KIND:PATH, such as Database:spec.replicas[].engine", text)
		}
		rules = append(rules, rule("*", kind, path, isImage, nil))
	}
	return rules, nil
}

func (r Rule) appliesTo(t kube.Type) bool {
	group := t.Group()
	inGroup := r.group == "*" || group == r.group || strings.HasSuffix(group, "."+r.group) ||
		t.APIVersion == "" // The target of a patch need not name its group.
	return inGroup && (r.kind == t.Kind || r.kind == "*" && (t.APIVersion != "" || r.group == "*"))
}

func (r Rule) matches(keys []string) bool {
	return slices.EqualFunc(r.path, keys, func(want, key string) bool { return want == key || want == "*" })
}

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
	// isOCISource is the URL of one artifact, and isHelmRepository that of a repository of charts.
	isOCISource
	isHelmRepository
	// isPattern holds the patterns by which a policy selects images. Its rules are in patterns.go.
	isPattern
	// isVariables holds named values, like a container's env.
	isVariables
	// isLeft is never rewritten, nor is anything below it. Its images are listed only if the rule has a reason.
	isLeft
	// isExpected marks a kind that runs a default image unless this field is set. An empty path stands for any field.
	isExpected
)

// kindRules is what this package knows of particular kinds. A group also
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
	rule(kube.HelmGroup, "HelmRelease", "spec.values", isHelmValues, nil),
	rule(kube.HelmGroup, "HelmRelease", "", isExpected, unseenChart),
	rule(kube.HelmGroup, "HelmRelease", "spec.postRenderers.kustomize.images", isOverrides, nil),
	rule(kube.HelmGroup, "HelmRelease", InlineURL, isOCISource, nil),
	rule(kube.SourceGroup, "OCIRepository", "spec.url", isOCISource, nil),
	rule(kube.SourceGroup, "HelmRepository", "spec.url", isHelmRepository, nil),
	rule("image.toolkit.fluxcd.io", "ImageRepository", "spec.image", isLeft, scanned),
	rule(kube.OperatorGroup, "FluxInstance", "spec.distribution.registry", isRegistry, nil),
	rule(kube.OperatorGroup, "FluxInstance", "spec.distribution.artifact", isOCISource, nil),
	rule(kube.OperatorGroup, "FluxInstance", "spec.sync.url", isOCISource, nil),
	rule(kube.OwnGroup, "SourceTransform", "spec.images", isLeft, nil),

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

// kubeadm pulls CoreDNS as REPOSITORY/coredns/coredns from its default
// repository, and as REPOSITORY/coredns from any other, such as a mirror.

var (
	kubeadmDefaults = setOf("registry.k8s.io k8s.gcr.io")

	coreDNSMoves = Miss("from any repository but its default, kubeadm pulls CoreDNS as REPOSITORY/coredns, and the mirror has it as REPOSITORY/coredns/coredns",
		"beside imageRepository, set dns.imageRepository to the same value with /coredns at its end")
)

// isKubeadmDefault reports whether the value is kubeadm's default, as the imageRepository of the cluster or of its DNS.
func (p place) isKubeadmDefault(value string) bool {
	if p.key() != "imageRepository" || !kubeadmDefaults[value] {
		return false
	}
	keys, configuration := p.keys[:len(p.keys)-1], p.siblings
	if p.parentKey() == "dns" {
		keys, configuration = keys[:len(keys)-1], configuration.Parent()
	}
	return slices.Equal(keys[max(0, len(keys)-1):], []string{"clusterConfiguration"}) || configuration.Get("kind").Text() == "ClusterConfiguration"
}

func (s *Scanner) kubeadmRegistry(site Site, p place) {
	n, written := site.Node, site.Reference
	if p.parentKey() == "dns" {
		// Say in full what kubeadm would have made of the default.
		site.Reference += "/coredns"
	}
	destination, ok := s.visit(site)
	if !ok {
		return
	}
	if p.parentKey() != "dns" && p.siblings.Get("dns", "imageRepository").Text() == "" {
		s.visit(Site{Node: n, Reference: written + "/coredns/coredns", Form: Repository, Left: coreDNSMoves})
	}
	n.Patch([]yamledit.Edit{prefixEdit(0, written, trimVersion(destination, RegistryProbe))})
}
