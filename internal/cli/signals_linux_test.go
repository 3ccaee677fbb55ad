package cli_test

import (
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestSIGTERMEndsAFetchThatHangs(t *testing.T) {
	server, hungUp := servers.NewGit(t, servers.Options{}), make(chan struct{})
	server.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			t.Error(err)
		}
		<-request.Context().Done()
		close(hungUp)
		return true
	})
	t.Chdir(testkit.WriteTree(t, "-- cluster/all.yaml --\n"+
		sourceObject("GitRepository", "flux-system", `url: "`+server.URL+`/fleet"`)+kustomizationObject("own", "GitRepository", "flux-system")+
		sourceObject("GitRepository", "other", `url: "`+server.URL+`/other"`)+kustomizationObject("other", "GitRepository", "other")+
		"-- app/ns.yaml --\n{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n"))
	if _, stderr, code := runWith(t, servers.GitEnviron(), "images", "--recursive", "cluster", "--fetch", "--cache-dir", t.TempDir()); code != 130 {
		t.Fatalf("exit %d:\n%s", code, stderr)
	}
	<-hungUp
}
