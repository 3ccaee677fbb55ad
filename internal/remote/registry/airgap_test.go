package registry_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func moveTo(from, to *servers.Registry) func(string) (string, error) {
	return func(source string) (string, error) {
		return strings.Replace(source, from.Host, to.Host+"/site", 1), nil
	}
}

func TestSaveAndLoad(t *testing.T) {
	from, to := servers.NewOldRegistry(t, servers.Options{Failures: 0.2, Seed: 2}), servers.NewRegistry(t, locked)
	pushSigned(from)
	pinned, chart := from.PushImage("tool:2", "tool"), from.PushChart("web:1.0.0", servers.Chart(t, "web", "1.0.0", nil))
	sources := []string{from.Host + "/app:1", from.Host + "/tool:2@" + pinned, "oci://" + from.Host + "/web:1.0.0"}
	dir, login := filepath.Join(t.TempDir(), "layout"), servers.DockerLogin(t, to)
	for run := range 2 {
		outcomes := must(newClient().Save(t.Context(), sources, dir, registry.CopyOptions{}))
		wantKinds(t, outcomes, "", "", "")
		if outcomes[0].Copied != (run == 0) {
			t.Errorf("save %d gave %+v", run, outcomes[0])
		}
	}
	index := must(layout.ImageIndexFromPath(dir))
	for _, d := range must(index.IndexManifest()).Manifests {
		must(layout.Path(dir).Bytes(d.Digest))
	}

	from.Stop()
	for run := range 2 {
		to.TakeRequests()
		outcomes := must(newClient(login).Load(t.Context(), dir, moveTo(from, to), registry.CopyOptions{}))
		wantKinds(t, outcomes, "", "", "")
		if outcomes[0].Copied != (run == 0) || outcomes[2].Source != sources[2] {
			t.Errorf("load %d gave %+v", run, outcomes)
		}
	}
	wantNoWrite(t, to)
	wantSame(t, from, to, "site/app")
	if to.Digest("site/tool:2") != pinned || to.Digest("site/web:1.0.0") != chart {
		t.Error("a tag is missing")
	}
}

func TestLoadNamesWhatSaveDidNotFinish(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	pushSigned(from)
	sources, dir := []string{from.Host + "/app:1"}, t.TempDir()
	from.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".sig") {
			w.WriteHeader(http.StatusBadGateway)
		}
		return strings.HasSuffix(r.URL.Path, ".sig")
	})
	first := must(newClient().Save(t.Context(), sources, dir, registry.CopyOptions{}))
	wantKinds(t, first, network.Unreachable)
	wantKinds(t, must(newClient().Load(t.Context(), dir, moveTo(from, to), registry.CopyOptions{})), network.NotFound)

	from.Intercept(nil)
	second := must(newClient().Save(t.Context(), sources, dir, registry.CopyOptions{}))
	wantKinds(t, second, "")
	if second[0].Bytes >= first[0].Bytes {
		t.Errorf("the second run copied %d bytes, and the first %d", second[0].Bytes, first[0].Bytes)
	}
	wantKinds(t, must(newClient().Load(t.Context(), dir, moveTo(from, to), registry.CopyOptions{})), "")
	wantSame(t, from, to, "site/app")

	wantKinds(t, must(newClient().Load(t.Context(), dir, func(string) (string, error) { return "", nil }, registry.CopyOptions{})))
	refuse := func(string) (string, error) { return "", errors.New("no mirror for it") }
	wantKinds(t, must(newClient().Load(t.Context(), dir, refuse, registry.CopyOptions{})), network.Invalid)
}

func TestLoadRefusesDamage(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	from.PushArtifact("app:1", text("right"))
	dir := t.TempDir()
	wantKinds(t, must(newClient().Save(t.Context(), []string{from.Host + "/app:1"}, dir, registry.CopyOptions{})), "")
	for name, content := range testkit.ReadTree(t, dir) {
		if content == "right" {
			must(0, os.WriteFile(filepath.Join(dir, name), []byte("wrong"), 0o600))
		}
	}
	wantKinds(t, must(newClient().Load(t.Context(), dir, moveTo(from, to), registry.CopyOptions{})), network.WrongDigest)
	if to.Digest("site/app:1") != "" {
		t.Error("it was tagged")
	}
}

func TestAFolderThatIsNoLayout(t *testing.T) {
	dir := testkit.WriteTree(t, "-- index.json --\n{}\n")
	if _, err := newClient().Save(t.Context(), nil, dir, registry.CopyOptions{}); network.KindOf(err) != network.Invalid {
		t.Errorf("Save gave %v", err)
	}
	if _, err := newClient().Load(t.Context(), t.TempDir(), nil, registry.CopyOptions{}); network.KindOf(err) != network.NotFound {
		t.Errorf("Load gave %v", err)
	}
}

func TestSaveMendsWhateverTheLayoutHasLost(t *testing.T) {
	from, dir := servers.NewRegistry(t, servers.Options{}), t.TempDir()
	pushSigned(from)
	sources := []string{from.Host + "/app:1"}
	wantKinds(t, must(newClient().Save(t.Context(), sources, dir, registry.CopyOptions{})), "")
	whole := testkit.ReadTree(t, filepath.Join(dir, "blobs"))
	for name, content := range whole {
		path := filepath.Join(dir, "blobs", name)
		for _, damage := range []func() error{
			func() error { return os.Remove(path) },
			func() error { return os.WriteFile(path, make([]byte, len(content)), 0o600) },
		} {
			must(0, damage())
			wantKinds(t, must(newClient().Save(t.Context(), sources, dir, registry.CopyOptions{})), "")
			if got, _ := os.ReadFile(path); string(got) != content {
				t.Fatalf("%s was not mended", name)
			}
		}
	}
}

func TestSaveFailsOnALossThatItCannotMend(t *testing.T) {
	from, dir := servers.NewRegistry(t, servers.Options{}), t.TempDir()
	from.PushArtifact("earlier:1", text("lost"))
	from.PushArtifact("app:1", text("other"))
	wantKinds(t, must(newClient().Save(t.Context(), []string{from.Host + "/earlier:1"}, dir, registry.CopyOptions{})), "")
	must(0, os.Remove(filepath.Join(dir, "blobs", "sha256", fmt.Sprintf("%x", sha256.Sum256([]byte("lost"))))))
	from.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		isGone := strings.Contains(request.URL.Path, "/earlier/")
		if isGone {
			w.WriteHeader(http.StatusNotFound)
		}
		return isGone
	})
	outcomes, err := newClient().Save(t.Context(), []string{from.Host + "/app:1"}, dir, registry.CopyOptions{})
	wantKinds(t, outcomes, "")
	if network.KindOf(err) != network.NotFound || !strings.Contains(err.Error(), "/earlier:1 is missing or damaged") {
		t.Errorf("got %v", err)
	}
}

// The index of a large layout is not written for each change.
func TestSaveListsEveryImageAndKeepsWhatOthersListed(t *testing.T) {
	from, to, dir := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{}), t.TempDir()
	must(0, must(layout.Write(dir, empty.Index)).AppendImage(empty.Image))
	var sources []string
	for i := range 21 {
		ref := fmt.Sprintf("app:%d", i)
		from.PushArtifact(ref, text(ref))
		sources = append(sources, from.Host+"/"+ref)
	}
	fine := make([]network.Kind, len(sources))
	wantKinds(t, must(newClient().Save(t.Context(), sources, dir, registry.CopyOptions{})), fine...)
	wantKinds(t, must(newClient().Load(t.Context(), dir, moveTo(from, to), registry.CopyOptions{})), fine...)
	if got := len(must(must(layout.ImageIndexFromPath(dir)).IndexManifest()).Manifests); got != 1+2*len(sources) {
		t.Errorf("the index has %d entries", got)
	}
}
