package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Sync returns, as YAML, the source and the Kustomization that a FluxInstance in a namespace makes.
func Sync(spec *yamledit.Node, namespace string) string {
	field := func(name, fallback string) string {
		return yamledit.Quote(cmp.Or(spec.Get("sync", name).Text(), fallback))
	}
	metadata := fmt.Sprintf("metadata: {name: %s, namespace: %s}", field("name", namespace), yamledit.Quote(namespace))
	origin := fmt.Sprintf("url: %s, ref: {name: %s}", field("url", ""), field("ref", ""))
	switch spec.Get("sync", "kind").Text() {
	case "OCIRepository":
		origin = fmt.Sprintf("url: %s, ref: {tag: %s}", field("url", ""), field("ref", ""))
	case "Bucket":
		origin = fmt.Sprintf("endpoint: %s, bucketName: %s", field("url", ""), field("ref", ""))
	}
	return fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: %[1]s
%[2]s
spec: {interval: %[3]s, %[4]s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
%[2]s
spec: {interval: 10m, prune: true, path: %[5]s, sourceRef: {kind: %[1]s, name: %[6]s}}
`, field("kind", "GitRepository"), metadata, field("interval", "1m"), origin, field("path", "./"), field("name", namespace))
}

// SyncPatches returns, as the JSON of a Flux Kustomization, the patches of a FluxInstance that can concern
// those two objects. The others are for Flux's own controllers, and would fail without them.
func SyncPatches(spec *yamledit.Node) []byte {
	var patches []string
	for _, patch := range spec.Get("kustomize", "patches").Items() {
		isForSync := slices.ContainsFunc(yamledit.Roots(patch.Get("patch").Text(), yamledit.DefaultLimits()), func(root *yamledit.Node) bool {
			return kube.TypeOf(root).IsFluxKustomization() || root.Get("kind").Text() == cmp.Or(spec.Get("sync", "kind").Text(), "GitRepository")
		})
		if isForSync || patch.Get("target") != nil {
			patches = append(patches, string(patch.JSON()))
		}
	}
	return []byte(`{"spec": {"patches": [` + strings.Join(patches, ",") + "]}}")
}
