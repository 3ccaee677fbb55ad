package cli_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func chartOf(name, version string) string {
	return "chart: {spec: {chart: " + name + ", version: '" + version + "', sourceRef: {kind: HelmRepository, name: charts}}}"
}

func TestChartsOfAnHTTPRepositoryAreCopied(t *testing.T) {
	s := newSite(t, servers.Options{})
	helm, mirror := servers.NewHelm(t, servers.Options{User: "user", Password: "hunter2-pass"}), servers.NewRegistry(t, servers.Options{})
	helm.Add("web", "v1.0.0", servers.Chart(t, "web", "v1.0.0", nil))
	helm.Add("db", "2.0.0+a", servers.Chart(t, "db", "2.0.0+a", nil))
	writeTree(t, ".", map[string]string{"in/all.yaml": sourceObject("HelmRepository", "charts", "url: '"+helm.URL+"/'") +
		releaseObject("a", chartOf("web", "1.0.0")) + releaseObject("b", chartOf("web", "v1.0.0")) + releaseObject("c", chartOf("db", "2.0.0+a")),
	})
	flags := " in --http-charts --cache-dir " + t.TempDir() + " --registry " + mirror.Host
	s.exits(0, "images --pairs"+flags, `the chart http://\S+/web:1.0.0 has no pair`)
	s.exits(1, "build --verify-images"+flags, `/127.0.0.1-\d+/db:2.0.0_a is not in the mirror`, `copy in --build .*--http-charts`)
	s.exits(1, "copy"+flags, `^in/all.yaml:4:\d+: cannot copy: .*not allowed`, `helm repo add`)

	s.environ = []string{helm.Login()}
	s.exits(0, "copy"+flags, `^3 copied`)
	s.exits(0, "copy"+flags, `^0 copied .* 3 already there`)
	s.exits(0, "build --verify-images"+flags, `type: oci$`, `url: oci://`+mirror.Host+`/127.0.0.1-\d+$`)
}

func TestADependencyOfAChartInGitStaysOutside(t *testing.T) {
	s, helm := newSite(t, servers.Options{}), servers.NewHelm(t, servers.Options{})
	helm.Add("needed", "1.0.0", servers.Chart(t, "needed", "1.0.0", nil))
	writeTree(t, ".", map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: needed, version: 1.0.0, repository: '" + helm.URL + "'}]}\n",
		"in/all.yaml":      releaseObject("web", "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}"),
	})
	build := "build in --root . --charts --fetch --http-charts --strict --registry m.test --cache-dir " + t.TempDir()
	s.exits(1, build, `/needed is not mirrored: source-controller gets this dependency`, `keep it in the chart's folder`)
	s.exits(0, build+" --skip-image "+helm.Host)
}

func TestABuildInsideTheGapFetchesFromTheMirror(t *testing.T) {
	s := newSite(t, servers.Options{})
	helm, mirror := servers.NewHelm(t, servers.Options{}), servers.NewRegistry(t, servers.Options{User: "robot", Password: "hunter2-hunter2"})
	chart := func(name, version string) []byte {
		return servers.Chart(t, name, version, map[string]string{"templates/a.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"})
	}
	helm.Add("web", "v1.0.0", chart("web", "v1.0.0"))
	s.origin.PushChart("charts/db:2.0.0", chart("db", "2.0.0"))
	s.origin.PushChart("charts/inline:3.1.0", chart("inline", "3.1.0"))
	s.origin.PushArtifact("fleet:latest", servers.Layer{
		MediaType: servers.FluxLayer, Content: servers.Archive(t, map[string]string{"ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: from-fleet}}\n"}),
	})
	oci := "url: oci://" + s.origin.Host
	writeTree(t, ".", map[string]string{
		"cluster/all.yaml": sourceObject("HelmRepository", "charts", "url: "+helm.URL) + releaseObject("web", chartOf("web", "1.x")) +
			sourceObject("OCIRepository", "db", oci+"/charts/db, ref: {tag: 2.0.0}") + releaseObject("db", "chartRef: {kind: OCIRepository, name: db}") +
			releaseObject("inline", "chart: {kind: OCIRepository, spec: {"+oci+"/charts/inline, ref: {semver: 3.x}}}") +
			"---\n{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux, namespace: other}," +
			" spec: {sync: {kind: OCIRepository, " + oci + "/fleet, ref: latest, path: .}}}\n",
	})
	flags := func() string {
		return " --recursive cluster --root . --source flux-system=. --charts --fetch --oci-sources --http-charts --registry " + mirror.Host + " --cache-dir " + t.TempDir()
	}
	s.exits(0, "build"+flags(), `HelmRepository flux-system/charts is fetched from its origin, and the mirror may have another version: .*not allowed`)
	s.environ = []string{servers.DockerLogin(t, mirror)}
	outside := s.exits(0, "build"+flags(), `name: from-fleet`, `url: oci://`+mirror.Host+`/charts/inline$`, `3 HelmReleases rendered`)

	s.exits(0, "copy --save bundle"+flags(), `^4 copied`)
	s.exits(0, "copy --load bundle --registry "+mirror.Host, `^4 copied`, `/web:1.0.0$`)

	// The cluster goes by the mirror, and a copy by the origin.
	helm.Add("web", "v1.1.0", chart("web", "v1.1.0"))
	helm.TakeRequests()
	s.exits(0, "images --verify-images"+flags(), `/web:1.0.0 `)
	if requests := helm.TakeRequests(); len(requests) > 0 {
		t.Errorf("the origin was asked: %v", requests)
	}
	s.exits(0, "copy"+flags(), `^1 copied`, `/web:1.1.0$`)

	helm.Stop()
	s.origin.Stop()
	if inside := s.exits(0, "build"+flags()); inside != outside {
		t.Errorf("inside the gap:\n%s\noutside:\n%s", inside, outside)
	}
	s.exits(1, "build"+strings.Replace(flags(), mirror.Host, mirror.Host+"/empty", 1), `not reachable.*; and in the mirror: .*not found`, "fill the mirror with `flux-transform copy`")
}
