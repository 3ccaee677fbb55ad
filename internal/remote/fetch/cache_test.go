package fetch_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
	"github.com/flux-transform/flux-transform/transform"
)

func TestWhatIsAskedTwiceIsFetchedOnce(t *testing.T) {
	helm := servers.NewHelm(t, open)
	for i := range 6 {
		helm.Add(fmt.Sprint("web", i), "1.0.0", servers.Chart(t, fmt.Sprint("web", i), "1.0.0", nil))
	}
	var running, most, ended int
	o := options(t)
	o.Network.Parallel = 2
	var mutex sync.Mutex
	o.Progress = func(string) func() {
		mutex.Lock()
		defer mutex.Unlock()
		running++
		most = max(most, running)
		return func() {
			mutex.Lock()
			defer mutex.Unlock()
			running, ended = running-1, ended+1
		}
	}
	f := fetch.New(o)
	var group sync.WaitGroup
	for i := range 36 {
		group.Go(func() {
			got(f.Chart(t.Context(), fetch.Chart{Repository: helm.URL, Name: fmt.Sprint("web", i%6), Version: []string{"*", "1.x"}[i/18]})).is(t, "1.0.0", false)
		})
	}
	group.Wait()
	if requests := helm.TakeRequests(); len(requests) != 7 || most > 2 || ended != 12 {
		t.Errorf("%d fetches, %d at once, made %v", ended, most, requests)
	}
}

func TestACancelledFetchIsNotRemembered(t *testing.T) {
	helm := servers.NewHelm(t, open)
	helm.Add("web", "1.0.0", servers.Chart(t, "web", "1.0.0", nil))
	f, spec := fetch.New(options(t)), fetch.Chart{Repository: helm.URL, Name: "web"}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Chart(ctx, spec); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	got(f.Chart(t.Context(), spec)).is(t, "1.0.0", false)
}

func TestTheCacheIsSharedMovedAndDamaged(t *testing.T) {
	server, want := servers.NewRegistry(t, open), files{"a": "1", "b/c": "2"}
	server.PushArtifact("app:1.0.0", fluxLayer(t, want))
	o, spec := options(t), fetch.OCIRepository{URL: "oci://" + server.Host + "/app", Tag: "1.0.0"}
	run := func() result { return got(fetch.New(o).OCI(t.Context(), spec)) }
	for _, damage := range []func(dir string) error{
		func(string) error { return os.RemoveAll(o.CacheDir) },
		func(dir string) error { return os.Remove(filepath.Join(dir, "b", "c")) },
		func(dir string) error { return os.WriteFile(filepath.Join(dir, "a"), []byte("2"), 0o600) },
	} {
		check(t, damage(run().hasFiles(t, want).Path))
		results := make([]result, 8)
		var group sync.WaitGroup
		for i := range results {
			group.Go(func() { results[i] = run() })
		}
		group.Wait()
		for _, r := range results {
			r.hasFiles(t, want)
		}
	}
	server.Stop()
	moved := filepath.Join(t.TempDir(), "moved")
	check(t, os.Rename(o.CacheDir, moved))
	o.CacheDir = moved
	run().hasFiles(t, want)
}

func TestLimitsHoldWithAndWithoutTheCache(t *testing.T) {
	content := files{"a": strings.Repeat("a", 5000), "b": strings.Repeat("b", 5000), "c": ""}
	helm, registry, repo := servers.NewHelm(t, open), servers.NewRegistry(t, open), servers.NewGit(t, open).Create("org/app")
	helm.Add("web", "1.0.0", servers.Archive(t, content))
	digest, commit := registry.PushArtifact("app:1", fluxLayer(t, content)), repo.Commit(content)
	all := func(o fetch.Options) []result {
		f, url := fetch.New(o), "oci://"+registry.Host+"/app"
		return []result{
			got(f.Chart(t.Context(), fetch.Chart{Repository: helm.URL, Name: "web", Version: "1.0.0"})),
			got(f.OCI(t.Context(), fetch.OCIRepository{URL: url, Digest: digest})),
			got(f.OCI(t.Context(), fetch.OCIRepository{URL: url, Digest: digest, CopyLayer: true})),
			got(f.Git(t.Context(), fetch.GitRepository{URL: repo.URL, Commit: commit})),
		}
	}
	warm := options(t)
	warm.Limits = transform.Limits{FileBytes: 5000, Files: 3, TreeBytes: 10000}
	for _, r := range all(warm) {
		check(t, r.err)
	}
	for name, limits := range map[string]transform.Limits{"fileBytes": {FileBytes: 4999}, "files": {Files: 2}, "treeBytes": {TreeBytes: 9999}} {
		for _, o := range []fetch.Options{options(t), warm} {
			o.Limits = limits
			for _, r := range all(o) {
				r.fails(t, network.PastLimit)
				if failure, _ := errors.AsType[*network.Error](r.err); failure.Limit != name {
					t.Errorf("got the limit %s, want %s", failure.Limit, name)
				}
			}
		}
	}
	warm.Limits = transform.Limits{FileBytes: 10}
	got(fetch.New(warm).File(t.Context(), helm.URL+"/index.yaml")).fails(t, network.PastLimit)
}

func TestOnlyAReleaseIsNotAskedForAgain(t *testing.T) {
	for version, isRelease := range map[string]bool{
		"1.2.3": true, "v0.1.0-rc.1": true, "2.0.0-beta2": true, "104.1.0+up2.1": true,
		"0.0.0": false, "0.0.0-main": false, "v1.2.3-SNAPSHOT": false, "1.2.3-rc": false, "1.2.3-rc.1-dev": false, "1.2.3+main": false,
	} {
		for _, got := range []bool{
			fetch.Chart{Version: version}.IsPinned(), fetch.OCIRepository{Tag: version}.IsPinned(),
			fetch.GitRepository{Tag: version}.IsPinned(), fetch.GitRepository{Name: "refs/tags/" + version}.IsPinned(),
		} {
			if got != isRelease {
				t.Errorf("%s is pinned: %t", version, got)
			}
		}
	}
}

func TestATagThatMovesIsFollowed(t *testing.T) {
	const tag = "0.0.0-main"
	registry, repo, o := servers.NewRegistry(t, open), servers.NewGit(t, open).Create("org/app"), options(t)
	for _, text := range []string{"old", "new"} {
		content := files{"at": text}
		chart := servers.Chart(t, "web", tag, content)
		registry.PushChart("web:"+tag, chart)
		registry.PushArtifact("app:"+tag, fluxLayer(t, content))
		repo.Commit(content)
		repo.Git("tag", "--force", tag)
		f, url := fetch.New(o), "oci://"+registry.Host
		got(f.Chart(t.Context(), fetch.Chart{Repository: url, Name: "web", Version: tag})).hasContent(t, chart)
		got(f.OCI(t.Context(), fetch.OCIRepository{URL: url + "/app", Tag: tag})).hasFiles(t, content)
		got(f.Git(t.Context(), fetch.GitRepository{URL: repo.URL, Tag: tag})).hasFiles(t, content)
		got(f.Base(t.Context(), fetch.Base{Repository: repo.URL, Ref: tag})).hasFiles(t, content)
	}
}
