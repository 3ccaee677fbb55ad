package fetch_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestChartVersions(t *testing.T) {
	helm, registry := servers.NewHelm(t, flaky), servers.NewRegistry(t, flaky)
	for _, version := range []string{"1.0.0", "1.1.0+7", "1.2.0-rc.1", "v0.9.0", "0.8.0"} {
		helm.Add("web", version, servers.Chart(t, "web", version, nil))
		registry.PushChart("charts/web:"+strings.ReplaceAll(version, "+", "_"), servers.Chart(t, "web", version, nil))
	}
	o, oci := options(t), "oci://"+registry.Host+"/charts/"
	for _, test := range []struct {
		asked, inIndex, inRegistry string
		pinned                     bool
	}{
		{"", "1.1.0+7", "1.1.0+7", false},
		{">=1.0.0-0", "1.2.0-rc.1", "1.2.0-rc.1", false},
		{"~1.0", "1.0.0", "1.0.0", false},
		{"0.x", "v0.9.0", "0.8.0", false},
		{"1.1.0+7", "1.1.0+7", "1.1.0+7", true},
		{"v0.9.0", "v0.9.0", "v0.9.0", true},
	} {
		for repository, want := range map[string]string{helm.URL: test.inIndex, oci: test.inRegistry} {
			for range 2 {
				helm.TakeRequests()
				registry.TakeRequests()
				got(fetch.New(o).Chart(t.Context(), fetch.Chart{Repository: repository, Name: "web", Version: test.asked})).
					hasContent(t, servers.Chart(t, "web", want, nil)).is(t, want, test.pinned)
			}
			if asked := len(helm.TakeRequests())+len(registry.TakeRequests()) > 0; asked == test.pinned {
				t.Errorf("%q in %s: the second run asked the server: %t", test.asked, repository, asked)
			}
		}
	}
	for _, repository := range []string{helm.URL, oci} {
		for _, spec := range []fetch.Chart{{Name: "none"}, {Name: "web", Version: "2.x"}, {Name: "web", Version: "2.0.0"}} {
			spec.Repository = repository
			got(fetch.New(o).Chart(t.Context(), spec)).fails(t, network.NotFound)
		}
	}
}

func TestChartURLsAndCredentials(t *testing.T) {
	helm, other, registry := servers.NewHelm(t, locked), servers.NewHelm(t, open), servers.NewRegistry(t, open)
	archives := map[string][]byte{}
	for _, name := range []string{"own", "absolute", "redirected", "oci", "undigested"} {
		archives[name] = servers.Chart(t, name, "1.0.0", nil)
		entry := other.Add(name, "1.0.0", archives[name])
		switch name {
		case "own":
			helm.Add(name, "1.0.0", archives[name])
			continue
		case "absolute":
			entry.URLs = []string{other.URL + "/" + entry.URLs[0]}
		case "oci":
			registry.PushChart("oci:1.0.0", archives[name])
			entry.URLs = []string{"oci://" + registry.Host + "/oci:1.0.0"}
		case "undigested":
			entry.Digest = ""
		}
		helm.List(entry)
	}
	helm.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		moved := strings.HasPrefix(r.URL.Path, "/redirected") || strings.HasPrefix(r.URL.Path, "/undigested")
		if moved {
			http.Redirect(w, r, other.URL+r.URL.Path, http.StatusFound)
		}
		return moved
	})
	for repository, o := range map[string]fetch.Options{helm.URL + "/": options(t, helm.Login()), withUser(helm.URL): options(t)} {
		f := fetch.New(o)
		for name, archive := range archives {
			got(f.Chart(t.Context(), fetch.Chart{Repository: repository, Name: name, Version: "1.0.0"})).hasContent(t, archive)
		}
		wantNoCredentials(t, other.Server)
		wantNoPassword(t, o.CacheDir)
	}
	got(fetch.New(options(t)).Chart(t.Context(), fetch.Chart{Repository: helm.URL, Name: "own"})).fails(t, network.NotAllowed)
}

func TestChartWithHelmsAuthority(t *testing.T) {
	helm, archive := servers.NewHelm(t, open), servers.Chart(t, "web", "1.0.0", nil)
	helm.Add("web", "1.0.0", archive)
	server := httptest.NewTLSServer(http.StripPrefix("/sub", http.FileServer(http.Dir(helm.Dir))))
	defer server.Close()
	spec := fetch.Chart{Repository: server.URL + "/sub", Name: "web"}
	authority := testkit.WriteTree(t, "-- ca --\n"+string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	home := testkit.WriteTree(t, fmt.Sprintf("-- repositories.yaml --\nrepositories: [{url: %q, caFile: %q}]\n", spec.Repository, filepath.Join(authority, "ca")))
	got(fetch.New(options(t)).Chart(t.Context(), spec)).fails(t, network.Unreachable)
	got(fetch.New(options(t, "HELM_CONFIG_HOME="+home)).Chart(t.Context(), spec)).hasContent(t, archive)
}

func TestChartThatIsNotAsListed(t *testing.T) {
	helm := servers.NewHelm(t, open)
	wrong := helm.Add("web", "1.0.0", servers.Chart(t, "web", "1.0.0", nil))
	wrong.Name, wrong.Digest = "wrong", strings.Repeat("0", 64)
	helm.List(wrong)
	helm.Add("page", "1.0.0", []byte("<html>Please sign in</html>"))
	helm.List(servers.IndexEntry{Name: "local", Version: "1.0.0", URLs: []string{"file://" + helm.Dir + "/web-1.0.0.tgz"}})
	o := options(t)
	for name, kind := range map[string]network.Kind{"wrong": network.WrongDigest, "page": network.Invalid, "local": network.Invalid} {
		got(fetch.New(o).Chart(t.Context(), fetch.Chart{Repository: helm.URL, Name: name, Version: "1.0.0"})).fails(t, kind)
	}
	if left := testkit.ReadTree(t, o.CacheDir); len(left) > 0 {
		t.Errorf("the cache has %d files", len(left))
	}
}

func TestABrokenChartIsAskedForAgain(t *testing.T) {
	registry, o := servers.NewRegistry(t, open), options(t)
	spec := fetch.Chart{Repository: "oci://" + registry.Host, Name: "web", Version: "1.0.0"}
	registry.PushChart("web:1.0.0", []byte("no archive"))
	got(fetch.New(o).Chart(t.Context(), spec)).fails(t, network.Invalid)
	archive := servers.Chart(t, "web", "1.0.0", nil)
	registry.PushChart("web:1.0.0", archive)
	got(fetch.New(o).Chart(t.Context(), spec)).hasContent(t, archive).is(t, "1.0.0", true)
}

func TestChartsWithoutADigestAreKeptApart(t *testing.T) {
	o := options(t)
	for _, text := range []string{"old", "new"} {
		helm, host := servers.NewHelm(t, open), servers.NewHelm(t, open)
		archive := servers.Chart(t, "web", "1.0.0", files{"at": text})
		entry := host.Add("web", "1.0.0", archive)
		entry.Digest, entry.URLs = "", []string{host.URL + "/" + entry.URLs[0]}
		helm.List(entry)
		got(fetch.New(o).Chart(t.Context(), fetch.Chart{Repository: helm.URL, Name: "web", Version: "1.x"})).hasContent(t, archive)
	}
}
