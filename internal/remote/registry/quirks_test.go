package registry_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"errors": [{"code": %q}]}`, code)
	return true
}

// forbidWhatIsMissing makes a registry without the referrers API answer as Artifactory has.
func forbidWhatIsMissing(r *servers.Registry) {
	r.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		repository, digest, isAttachment := strings.Cut(strings.TrimPrefix(request.URL.Path, "/v2/"), "/manifests/sha256-")
		isMissing := isAttachment && request.Method != http.MethodPut && r.Digest(repository+":sha256-"+digest) == ""
		return (isMissing || strings.Contains(request.URL.Path, "/referrers/")) && refuse(w, http.StatusForbidden, "DENIED")
	})
}

func TestA403ForAMissingSignatureFailsNoCopy(t *testing.T) {
	from, to := servers.NewOldRegistry(t, servers.Options{}), servers.NewOldRegistry(t, servers.Options{})
	pushSigned(from)
	forbidWhatIsMissing(from)
	forbidWhatIsMissing(to)
	pairs := []registry.Pair{pair(from, "app:1", to, "copy:1")}
	wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{}), "")
	wantSame(t, from, to, "copy")

	from.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		return strings.Contains(request.URL.Path, "/manifests/") && refuse(w, http.StatusForbidden, "DENIED")
	})
	wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{}), network.NotAllowed)
}

func TestARepositoryThatAPushDoesNotCreateIsNamed(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	from.PushImage("app:1", "one")
	to.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		return strings.HasPrefix(request.URL.Path, "/v2/team/new/") && refuse(w, http.StatusNotFound, "NAME_UNKNOWN")
	})
	pairs := []registry.Pair{pair(from, "app:1", to, "team/new:1"), pair(from, "app:1", to, "team/made:1"), pair(to, "team/new:1", from, "back:1")}
	outcomes := newClient().Copy(t.Context(), pairs, registry.CopyOptions{})
	wantKinds(t, outcomes, network.NoRepository, "", network.NotFound)
	if got := outcomes[0].Err.Error(); !strings.HasPrefix(got, to.Host+"/team/new: ") {
		t.Errorf("got %s", got)
	}
}

// Docker Hub counts each GET of a manifest as a pull.
func TestCheckingAnImageCostsNoPull(t *testing.T) {
	for _, hub := range []*servers.Registry{servers.NewRegistry(t, servers.Options{}), servers.NewOldRegistry(t, servers.Options{})} {
		to, dir := servers.NewRegistry(t, servers.Options{}), t.TempDir()
		digest := hub.PushImage("app:1", "one")
		hub.PushArtifact("app:"+cosignTag(digest, ".sig"), text("signature"))
		pairs := []registry.Pair{pair(hub, "app:1", to, "app:1"), pair(hub, "app:1@"+digest, to, "app:1@"+digest)}
		sources := []string{pairs[0].Source, pairs[1].Source}
		for range 2 {
			hub.TakeRequests()
			wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{}), "", "")
			wantKinds(t, must(newClient().Save(t.Context(), sources, dir, registry.CopyOptions{})), "", "")
		}
		if got := newClient().Verify(t.Context(), append(sources, hub.Host+"/app:2")); got[0] != nil || got[1] != nil || network.KindOf(got[2]) != network.NotFound {
			t.Errorf("got %v", got)
		}
		for _, request := range hub.TakeRequests() {
			if request.Method == http.MethodGet && strings.Contains(request.Path, "/manifests/") {
				t.Errorf("unwanted %v", request)
			}
		}
	}
}

func TestATokenServiceMayBeOnAnotherPort(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	pushSigned(from)
	tokens := servers.New(t, locked, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if query := request.URL.Query(); request.URL.Path == "/auth" && query.Get("realm") == "team" && query.Get("service") == "test" {
			fmt.Fprintf(w, `{"token": %q}`, "granted")
		}
	}))
	to.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if request.Header.Get("Authorization") == "Bearer granted" {
			return false
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/auth?realm=team",service="test"`, tokens.URL))
		return refuse(w, http.StatusUnauthorized, "UNAUTHORIZED")
	})
	pairs := []registry.Pair{pair(from, "app:1", to, "copy:1")}
	wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{}), network.NotAllowed)
	dir := testkit.WriteTree(t, fmt.Sprintf("-- config.json --\n"+`{"auths": {%q: {"username": %q, "password": %q}}}`, to.Host, locked.User, locked.Password))
	wantKinds(t, newClient("DOCKER_CONFIG="+dir).Copy(t.Context(), pairs, registry.CopyOptions{}), "")
	wantSame(t, from, to, "copy")

	// Under this name the registry is another host than its token service, which is then not asked.
	tokens.TakeRequests()
	err := newClient().Verify(t.Context(), []string{strings.Replace(to.Host, "127.0.0.1", "localhost", 1) + "/copy:1"})[0]
	if asked := tokens.TakeRequests(); err == nil || !strings.Contains(err.Error(), "private") || len(asked) > 0 {
		t.Errorf("got %v after %v", err, asked)
	}
}
