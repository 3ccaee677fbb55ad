package registry_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestVerifyTellsTheCausesApart(t *testing.T) {
	open, closed := servers.NewRegistry(t, servers.Options{Failures: 0.3, Seed: 3}), servers.NewRegistry(t, locked)
	gone, failing := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{Failures: 1})
	gone.Stop()
	digest := open.PushImage("app:1", "one")
	closed.PushImage("app:1", "one")
	want := map[string]network.Kind{
		open.Host + "/app:1":                                   "",
		"oci://" + open.Host + "/app:9@" + digest:              "",
		open.Host + "/app":                                     network.NotFound,
		open.Host + "/other:1":                                 network.NotFound,
		open.Host + "/app:1@sha256:" + strings.Repeat("0", 64): network.NotFound,
		closed.Host + "/app:1":                                 network.NotAllowed,
		gone.Host + "/app:1":                                   network.Unreachable,
		failing.Host + "/app:1":                                network.Unreachable,
		"Not a reference":                                      network.Invalid,
	}
	var references []string
	for reference := range want {
		references = append(references, reference, reference)
	}
	for i, got := range newClient().Verify(t.Context(), references) {
		if kind := want[references[i]]; network.KindOf(got) != kind || (got == nil) != (kind == "") {
			t.Errorf("got %+v, want the kind %q", got, want[references[i]])
		}
	}
	wantNoWrite(t, open)
}

func TestABadCertificateIsNamed(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	err := newClient().Verify(t.Context(), []string{server.Listener.Addr().String() + "/app:1"})[0]
	if network.KindOf(err) != network.Unreachable || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
}

func TestCredentialsGoToTheirOwnHost(t *testing.T) {
	closed, other := servers.NewRegistry(t, locked), servers.NewRegistry(t, locked)
	closed.PushImage("app:1", "one")
	docker := servers.DockerLogin(t, closed)
	file := filepath.Join(strings.TrimPrefix(docker, "DOCKER_CONFIG="), "config.json")
	broken := "DOCKER_CONFIG=" + testkit.WriteTree(t, "-- config.json --\n{hunter2\n")
	for _, environ := range [][]string{{docker}, {"REGISTRY_AUTH_FILE=" + file}, {broken, "HELM_REGISTRY_CONFIG=" + file}} {
		got := newClient(environ...).Verify(t.Context(), []string{closed.Host + "/app:1", other.Host + "/app:1"})
		if got[0] != nil || network.KindOf(got[1]) != network.NotAllowed || strings.Contains(got[1].Error(), "hunter2") {
			t.Errorf("%v: got %+v", environ, got)
		}
	}
	for _, request := range other.TakeRequests() {
		if request.Authorized {
			t.Errorf("another host got credentials: %v", request)
		}
	}
}

func TestANamespacesLoginGoesToItAlone(t *testing.T) {
	r := servers.NewRegistry(t, locked)
	r.PushImage("team/app:1", "one")
	r.PushImage("other/app:1", "one")
	dir := testkit.WriteTree(t, fmt.Sprintf("-- auth.json --\n"+`{"auths": {"%s/team": {"username": %q, "password": %q}}}`, r.Host, locked.User, locked.Password))
	client := newClient("REGISTRY_AUTH_FILE=" + filepath.Join(dir, "auth.json"))
	pairs := []registry.Pair{pair(r, "team/app:1", r, "team/copy:1"), pair(r, "other/app:1", r, "team/other:1")}
	wantKinds(t, client.Copy(t.Context(), pairs, registry.CopyOptions{}), "", network.NotAllowed)
}

func TestACredentialHelperAndATokenService(t *testing.T) {
	r := servers.NewRegistry(t, servers.Options{})
	r.PushImage("app:1", "one")
	r.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		_, password, _ := request.BasicAuth()
		switch {
		case request.URL.Path == "/token" && password == locked.Password:
			fmt.Fprintf(w, `{"token": %q}`, "granted")
		case request.Header.Get("Authorization") == "Bearer granted":
			return false
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test"`, r.URL))
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	})
	dir := testkit.WriteTree(t, fmt.Sprintf(`-- config.json --
{"credHelpers": {%q: "test"}}
-- docker-credential-test --
#!/bin/sh
echo '{"Username": "robot", "Secret": "%s"}'
`, r.Host, locked.Password))
	must(0, os.Chmod(filepath.Join(dir, "docker-credential-test"), 0o700))
	t.Setenv("PATH", dir)
	references := []string{r.Host + "/app:1"}
	if got := newClient("DOCKER_CONFIG="+dir).Verify(t.Context(), references); got[0] != nil {
		t.Error(got[0])
	}
	if got := newClient().Verify(t.Context(), references); network.KindOf(got[0]) != network.NotAllowed {
		t.Errorf("without credentials: %v", got[0])
	}
}
