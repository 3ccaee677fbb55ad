package imagescan

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
