package cli_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestCopyTakesWhatARangeStandsForNow(t *testing.T) {
	s := newSite(t, servers.Options{})
	mirror := servers.NewRegistry(t, servers.Options{})
	s.origin.PushChart("charts/web:1.0.0", servers.Chart(t, "web", "1.0.0", nil))
	s.digests = map[string]string{
		"charts/web:1.1.0_a": s.origin.PushChart("charts/web:1.1.0_a", servers.Chart(t, "web", "1.1.0+a", nil)),
		"charts/db:2.3.0":    s.origin.PushChart("charts/db:2.3.0", servers.Chart(t, "db", "2.3.0", nil)),
		"fleet:v3.1.0": s.origin.PushArtifact("fleet:v3.1.0", servers.Layer{
			MediaType: "application/vnd.cncf.flux.content.v1.tar+gzip", Content: servers.Archive(t, map[string]string{"ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n"}),
		}),
	}
	object := func(version, kind, name, spec string) string {
		return "---\n{apiVersion: " + version + ", kind: " + kind + ", metadata: {name: " + name + ", namespace: flux-system}, spec: {interval: 1h, " + spec + "}}\n"
	}
	const sources, releases = "source.toolkit.fluxcd.io/v1", "helm.toolkit.fluxcd.io/v2"
	oci := `insecure: true, url: "oci://` + s.origin.Host
	writeTree(t, ".", map[string]string{"cluster/all.yaml": object(sources, "HelmRepository", "charts", "type: oci, "+oci+`/charts"`) +
		object(sources, "OCIRepository", "db", oci+`/charts/db", ref: {semver: 2.x}`) +
		object(sources, "OCIRepository", "fleet", oci+`/fleet", ref: {semver: 3.x}`) +
		object(releases, "HelmRelease", "web", "chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}") +
		object(releases, "HelmRelease", "db", "chartRef: {kind: OCIRepository, name: db}") +
		object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "fleet", "prune: true, sourceRef: {kind: OCIRepository, name: fleet}"),
	})
	flags := " --recursive cluster --root . --charts --fetch --oci-sources --cache-dir " + t.TempDir() + " --registry " + mirror.Host
	s.exits(1, "images --verify-images"+flags, `web:1.1.0_a is not in the mirror`, `db:2.3.0 is not in the mirror`, `fleet:v3.1.0 is not in the mirror`)
	s.exits(0, "copy"+flags, `^3 copied`, `only \S+/fleet:v3.1.0, which it stands for now`, `copy again`)
	s.wantFilled(mirror)
	s.exits(0, "build --verify-images -o out"+flags)
}

func TestCopyWithoutAPathTakesTheTargets(t *testing.T) {
	s := newSite(t, servers.Options{})
	mirror := servers.NewRegistry(t, servers.Options{})
	s.digests = map[string]string{"web:1.0.0": s.origin.PushChart("web:1.0.0", servers.Chart(t, "web", "1.0.0", nil))}
	writeTree(t, ".", map[string]string{
		"one/pod.yaml":         "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: \"" + s.origin.Host + "/web:1.0.0\"}]}}\n",
		".flux-transform.yaml": "images: {registry: \"" + mirror.Host + "\"}\ntargets: [{name: one, path: one, output: out}]\n",
	})
	s.exits(0, "copy", `^1 copied`)
	s.wantFilled(mirror)
}
