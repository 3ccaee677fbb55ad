//go:build linux

package cli_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// BenchmarkGrowth reports what ten times the input costs in CPU time, for inputs whose objects refer to each other.
// It should be at most 13 times as much.
func BenchmarkGrowth(b *testing.B) {
	binary := buildBinary(b)
	for _, c := range []struct {
		name    string
		count   int
		archive func(count int) string
		command []string
	}{
		{"oci-releases", 1000, ociReleases, []string{binary, "images", "all.yaml", "--registry", "registry.example.com", "--oci-sources", "--pairs"}},
		{"copy-from", 1000, copiedConfigMaps, []string{binary, "build", "--recursive", "cluster", "--root", "."}},
		{"components", 300, withComponents, []string{binary, "render", ".", "--registry", "registry.example.com"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			smallDir, largeDir := testkit.WriteTree(b, c.archive(c.count)), testkit.WriteTree(b, c.archive(10*c.count))
			small, large := unmeasured, unmeasured
			for b.Loop() {
				small.keep(measure(b, smallDir, c.command...))
				large.keep(measure(b, largeDir, c.command...))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large.cpu, "large-cpu-s")
			b.ReportMetric(large.cpu/small.cpu, "times-the-cpu")
		})
	}
}

// ociReleases returns chart repositories in a registry, each with a release.
func ociReleases(count int) string {
	return "-- all.yaml --\n" + repeated(`---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: r%[1]d, namespace: default}
spec: {type: oci, url: "oci://ghcr.io/o%[1]d/charts"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: r%[1]d, namespace: default}
spec: {chart: {spec: {chart: c, version: 1.0.0, sourceRef: {kind: HelmRepository, name: r%[1]d}}}}
`, count)
}

// copiedConfigMaps returns a ResourceSet that copies one ConfigMap into many namespaces.
func copiedConfigMaps(count int) string {
	return `-- cluster/all.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: default}, data: {k: v}}
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: teams, namespace: flux-system}
spec:
  resources:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: c, namespace: << inputs.team >>, annotations: {fluxcd.controlplane.io/copyFrom: default/c}}
  inputs:
` + repeated("    - team: t%d\n", count)
}

// withComponents returns Kustomizations that each have three files and name a component that is missing.
func withComponents(count int) (archive string) {
	for _, pod := range []string{"a", "b", "c"} {
		archive += repeated("-- apps/a%d/"+pod+".yaml --\n{apiVersion: v1, kind: Pod, metadata: {name: "+pod+"}, spec: {containers: [{name: c, image: 'a.test/b:1'}]}}\n", count)
	}
	return archive + "-- cluster/all.yaml --\n" + repeated(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: a%[1]d, namespace: flux-system}
spec: {path: ./apps/a%[1]d, sourceRef: {kind: GitRepository, name: flux-system}, components: [../../c]}
`, count)
}
