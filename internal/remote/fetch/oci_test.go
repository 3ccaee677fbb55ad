package fetch_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func fluxLayer(t *testing.T, content files) servers.Layer {
	t.Helper()
	return servers.Layer{MediaType: servers.FluxLayer, Content: servers.Archive(t, content)}
}

func TestOCIChoosesAsSourceController(t *testing.T) {
	server := servers.NewRegistry(t, servers.Options{User: "robot", Password: password, Failures: 0.2, Seed: 1})
	digests := map[string]string{}
	for _, tag := range []string{"latest", "v1.0.0", "1.1.0", "1.2.0-rc.1", "1.3.0-dev.1", "1.9"} {
		digests[tag] = server.PushArtifact("app:"+tag, fluxLayer(t, files{"./dir/at": tag}))
	}
	url, o := "oci://"+server.Host+"/app", options(t, servers.DockerLogin(t, server))
	for _, test := range []struct {
		spec   fetch.OCIRepository
		tag    string
		pinned bool
	}{
		{fetch.OCIRepository{}, "latest", false},
		{fetch.OCIRepository{Tag: "1.9"}, "1.9", false},
		{fetch.OCIRepository{Tag: "v1.0.0"}, "v1.0.0", true},
		{fetch.OCIRepository{Tag: "v1.0.0", SemVer: "1.x"}, "1.1.0", false},
		{fetch.OCIRepository{SemVer: ">=1.0.0-0", SemVerFilter: "-rc"}, "1.2.0-rc.1", false},
		{fetch.OCIRepository{SemVer: "1.x", Digest: digests["latest"]}, "latest", true},
	} {
		test.spec.URL = url
		revision := test.tag + "@" + digests[test.tag]
		if test.spec.Digest != "" {
			revision = test.spec.Digest
		}
		for range 2 {
			server.TakeRequests()
			got(fetch.New(o).OCI(t.Context(), test.spec)).hasFiles(t, files{"dir/at": test.tag}).is(t, revision, test.pinned)
		}
		if asked := len(server.TakeRequests()) > 0; asked == test.pinned {
			t.Errorf("%+v: the second run asked the server: %t", test.spec, asked)
		}
	}
	wantNoPassword(t, o.CacheDir)

	f := fetch.New(o)
	for _, spec := range []fetch.OCIRepository{{URL: url, Tag: "none"}, {URL: url, SemVer: "2.x"}, {URL: url + "2"}, {URL: url, LayerMediaType: "text/plain"}} {
		got(f.OCI(t.Context(), spec)).fails(t, network.NotFound)
	}
	for _, spec := range []fetch.OCIRepository{
		{URL: url + ":1.9"}, {URL: server.Host + "/app"}, {URL: withUser(url)}, {URL: url, Tag: "../x"}, {URL: url, Digest: "latest"},
		{URL: url, SemVer: "new"}, {URL: url, SemVer: "*", SemVerFilter: "("},
	} {
		got(f.OCI(t.Context(), spec)).fails(t, network.Invalid)
	}
	got(fetch.New(options(t)).OCI(t.Context(), fetch.OCIRepository{URL: url})).fails(t, network.NotAllowed)
}

func TestOCILayers(t *testing.T) {
	server := servers.NewRegistry(t, open)
	chart := servers.Chart(t, "web", "1.0.0+7", nil)
	digest := server.PushArtifact("web:1.0.0_7", servers.Layer{MediaType: "text/plain", Content: []byte("notes")}, servers.Layer{MediaType: servers.ChartLayer, Content: chart})
	server.PushArtifact("web:outside", fluxLayer(t, files{"../a": "1"}))
	f, url := fetch.New(options(t)), "oci://"+server.Host+"/web"
	got(f.OCI(t.Context(), fetch.OCIRepository{URL: url, SemVer: "1.x", LayerMediaType: servers.ChartLayer, CopyLayer: true})).
		hasContent(t, chart).is(t, "1.0.0_7@"+digest, false)
	got(f.OCI(t.Context(), fetch.OCIRepository{URL: url, Tag: "1.0.0_7", CopyLayer: true})).hasContent(t, []byte("notes"))
	got(f.OCI(t.Context(), fetch.OCIRepository{URL: url, Tag: "1.0.0_7"})).fails(t, network.Invalid)
	got(f.OCI(t.Context(), fetch.OCIRepository{URL: url, Tag: "outside"})).fails(t, network.Invalid)
}

func TestOCIChecksDigests(t *testing.T) {
	server := servers.NewRegistry(t, open)
	spec := fetch.OCIRepository{URL: "oci://" + server.Host + "/app", Digest: server.PushArtifact("app:1", fluxLayer(t, files{"a": "1"}))}
	o := options(t)
	for _, damaged := range []string{"/manifests/", "/blobs/"} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodGet || !strings.Contains(r.URL.Path, damaged) {
				return false
			}
			_, _ = w.Write([]byte("{}"))
			return true
		})
		got(fetch.New(o).OCI(t.Context(), spec)).fails(t, network.WrongDigest)
	}
	server.Intercept(nil)
	got(fetch.New(o).OCI(t.Context(), spec)).hasFiles(t, files{"a": "1"})
}
