package artifact_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
)

var (
	owner = artifact.Owner{Namespace: "team", Name: "app", UID: "1234"}
	files = []outdir.File{{Name: "system:metrics-server.yaml", Data: []byte("a")}, {Name: "b/run.sh", Data: []byte("b"), Executable: true}}
)

func put(t *testing.T, store *artifact.Store, files ...outdir.File) artifact.Stored {
	t.Helper()
	stored, err := store.Put(owner, files)
	check(t, err)
	return stored
}

func TestArchivesAreReproducible(t *testing.T) {
	first, second := put(t, &artifact.Store{Dir: t.TempDir()}, files...), put(t, &artifact.Store{Dir: t.TempDir()}, files[1], files[0])
	if first != second {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestServer(t *testing.T) {
	store := &artifact.Store{Dir: t.TempDir()}
	stored, restores := put(t, store, files...), 0
	server := &artifact.Server{Store: store, Restore: func(_ context.Context, asked artifact.Owner) bool {
		if asked == owner {
			restores++
			put(t, store, files...)
		}
		return asked == owner
	}}
	request := func(method, name string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		server.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), method, "/"+name, nil))
		return response
	}

	for want := range 2 {
		body := request(http.MethodGet, stored.Path).Body.Bytes()
		if digest := fmt.Sprintf("sha256:%x", sha256.Sum256(body)); digest != stored.Digest || int64(len(body)) != stored.Size || restores != want {
			t.Errorf("got %s after %d restores, want %v after %d", digest, restores, stored, want)
		}
		check(t, os.WriteFile(filepath.Join(store.Dir, stored.Path), []byte("rot"), 0o600))
	}
	put(t, store, files...)
	name := path.Base(stored.Path)
	for _, guess := range []string{"", path.Dir(stored.Path) + "/", "sourcetransform/team/app/5678/" + name, "sourcetransform/team/app/5678/../1234/" + name} {
		if code := request(http.MethodGet, guess).Code; code != http.StatusNotFound {
			t.Errorf("/%s gives %d", guess, code)
		}
	}
	if code := request(http.MethodDelete, stored.Path).Code; code != http.StatusMethodNotAllowed {
		t.Errorf("DELETE gives %d", code)
	}
}

func TestCollect(t *testing.T) {
	store := &artifact.Store{Dir: t.TempDir(), Retention: time.Hour}
	old, recent, kept := put(t, store), put(t, store, files[0]), put(t, store, files...)
	for _, stored := range []artifact.Stored{old, kept} {
		check(t, os.Chtimes(filepath.Join(store.Dir, stored.Path), time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	check(t, store.Collect(owner, kept.Path))
	if store.Has(old.Path) || !store.Has(recent.Path) || !store.Has(kept.Path) || !slices.Equal(store.Owners(), []artifact.Owner{owner}) {
		t.Error("the wrong archives were collected")
	}
	if check(t, store.Remove(owner)); store.Owners() != nil {
		t.Error("the owner is still there")
	}
}
