package transform_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

func TestKnownHostsMoveOrAreReported(t *testing.T) {
	const (
		resourceSet = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nspec:\n"
		charts      = "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nspec:\n  url: oci://"
		artifact    = "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nspec:\n  url: oci://"
		release     = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  values:\n    image: «ghcr.io→m.test»/a/b:1\n"
		kubeadm     = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"
	)
	for name, c := range map[string]struct{ text, rules string }{
		"template in the path":   {pod + "  containers:\n  - image: «ghcr.io→m.test»/<< inputs.org >>/ui:<< inputs.tag | quote >>\n", ""},
		"Go template in the tag": {pod + "  containers:\n  - image: '«ghcr.io→m.test»/a/ui:{{ .tag }}'\n", ""},
		"template in the host":   {pod + "  containers:\n  - image: << inputs.host >>/ui:1\n", "image-left"},
		"templates in URLs":      {charts + "«ghcr.io→m.test»/<< inputs.org >>\n" + artifact + "«ghcr.io→m.test»/a/{{ .name }}\n  ref: {tag: << inputs.tag >>}\n", ""},
		"template for a URL":     {artifact + "<< inputs.host >>/a\n", "image-left"},
		"template that is no YAML": {resourceSet + `  resourcesTemplate: |
    <<- range $i := inputs.apps >>
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: OCIRepository
    spec:
      url: oci://«ghcr.io→m.test»/a/<< $i.name >>
    ---
    apiVersion: v1
    kind: Pod
    spec:
      containers:
      - image: «ghcr.io→m.test»/a/ui:<< $i.tag >>
    <<- end >>
`, ""},
		"distribution":           {release + "    distribution: {registry: «ghcr.io→m.test»/fluxcd}\n", ""},
		"another registry":       {release + "    plugins: {registry: ghcr.io/acme}\n", "image-left"},
		"two hosts of charts":    {charts + "«quay.io→m.test»\n" + charts + "«ghcr.io→m.test»/\n", "image-collision"},
		"one host of charts":     {charts + "«docker.io→m.test»/a\n" + charts + "«registry-1.docker.io→m.test»/a/\n", ""},
		"artifacts without tags": {artifact + "«quay.io→m.test»/a/b\n" + artifact + "«ghcr.io→m.test»/a/b\n", "image-collision"},
		"kubeadm":                {kubeadm + "imageRepository: «registry.k8s.io→m.test»\n", "image-left"},
		"kubeadm, as advised":    {kubeadm + "imageRepository: «registry.k8s.io→m.test»\ndns: {imageRepository: «registry.k8s.io→m.test»/coredns}\n", ""},
		"kubeadm's DNS":          {kubeadm + "dns: {imageRepository: «registry.k8s.io→m.test/coredns»}\n", ""},
		"kubeadm from elsewhere": {kubeadm + "imageRepository: «quay.io→m.test»\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			options := transform.Options{Images: images.Options{Registry: "m.test", OCISources: true}}
			if result := checkMarkedTree(t, options, "-- in.yaml --\n"+c.text); rulesOf(result) != c.rules {
				t.Errorf("got %v, want %q", result.Diagnostics, c.rules)
			}
		})
	}
}
