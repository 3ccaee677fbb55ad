package fetch_test

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

const password = "hunter2-hunter2"

var (
	open   = servers.Options{}
	locked = servers.Options{User: "robot", Password: password}
	flaky  = servers.Options{Failures: 0.3, Seed: 1}
)

type files = map[string]string

func options(t *testing.T, environ ...string) fetch.Options {
	t.Helper()
	return fetch.Options{
		CacheDir: t.TempDir(),
		Network:  network.Options{Environ: append(servers.GitEnviron(), environ...), Pause: time.Microsecond, Attempts: 20},
	}
}

// result holds what a fetch returned, for the checks on it.
type result struct {
	fetch.Artifact
	err error
}

func got(artifact fetch.Artifact, err error) result { return result{artifact, err} }

func (r result) hasFiles(t *testing.T, want files) result {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	if have := testkit.ReadTree(t, r.Path); !maps.Equal(have, want) {
		t.Errorf("got %q, want %q", have, want)
	}
	return r
}

func (r result) hasContent(t *testing.T, want []byte) result {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	if have, err := os.ReadFile(r.Path); err != nil || !bytes.Equal(have, want) {
		t.Errorf("%s has other content (%v)", r.Revision, err)
	}
	return r
}

func (r result) is(t *testing.T, revision string, pinned bool) {
	t.Helper()
	if r.err != nil || r.Revision != revision || r.Pinned != pinned {
		t.Errorf("got %+v, want %s, pinned: %t", r, revision, pinned)
	}
}

func (r result) fails(t *testing.T, kind network.Kind) {
	t.Helper()
	failure, ok := errors.AsType[*network.Error](r.err)
	if !ok || failure.Kind != kind || strings.Contains(failure.Error(), password) {
		t.Fatalf("got %v, want the kind %q and no password", r.err, kind)
	}
}

func wantNoPassword(t *testing.T, dir string) {
	t.Helper()
	for name, content := range testkit.ReadTree(t, dir) {
		if strings.Contains(name+content, password) {
			t.Errorf("%s holds the password", name)
		}
	}
}

func wantNoCredentials(t *testing.T, server *servers.Server) {
	t.Helper()
	requests := server.TakeRequests()
	if len(requests) == 0 {
		t.Error("the other host was not asked")
	}
	for _, request := range requests {
		if request.Authorized {
			t.Errorf("another host got credentials: %v", request)
		}
	}
}

func withUser(url string) string { return strings.Replace(url, "://", "://robot:"+password+"@", 1) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
