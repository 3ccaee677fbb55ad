package registry_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestCopyBringsEverythingOnce(t *testing.T) {
	type start func(testing.TB, servers.Options) *servers.Registry
	flaky := servers.Options{Failures: 0.2, Seed: 1}
	for name, test := range map[string]struct {
		from, to             start
		fromFaults, toFaults servers.Options
	}{
		"referrers API":         {servers.NewRegistry, servers.NewRegistry, servers.Options{}, locked},
		"to the fallback tag":   {servers.NewRegistry, servers.NewOldRegistry, locked, flaky},
		"from the fallback tag": {servers.NewOldRegistry, servers.NewRegistry, flaky, locked},
	} {
		t.Run(name, func(t *testing.T) {
			from, to := test.from(t, test.fromFaults), test.to(t, test.toFaults)
			digest, login := pushSigned(from), servers.DockerLogin(t, from, to)
			pairs := []registry.Pair{pair(from, "app:1", to, "mirror/app:1")}
			var last registry.Progress
			first := newClient(login).Copy(t.Context(), pairs, registry.CopyOptions{Progress: func(p registry.Progress) { last = p }})
			wantKinds(t, first, "")
			if got := first[0]; !got.Copied || to.Digest("mirror/app:1") != digest || got.Bytes == 0 {
				t.Errorf("got %+v", got)
			}
			if last.Done != 1 || last.Total != 1 || last.Bytes < first[0].Bytes {
				t.Errorf("the last progress is %+v", last)
			}
			wantSame(t, from, to, "mirror/app")

			from.TakeRequests()
			to.TakeRequests()
			second := newClient(login).Copy(t.Context(), pairs, registry.CopyOptions{})
			wantKinds(t, second, "")
			if second[0].Copied {
				t.Errorf("the second run gave %+v", second[0])
			}
			wantNoWrite(t, to)
			for _, request := range from.TakeRequests() {
				if request.Method == http.MethodGet && (strings.Contains(request.Path, "/manifests/sha256:") || strings.Contains(request.Path, "/blobs/")) {
					t.Errorf("the second run pulled %s", request.Path)
				}
			}

			from.Attach("app:1", "a later signature")
			wantKinds(t, newClient(login).Copy(t.Context(), pairs, registry.CopyOptions{}), "")
			wantSame(t, from, to, "mirror/app")
		})
	}
}

func TestCopyGoesOnWhereverItStopped(t *testing.T) {
	from := servers.NewRegistry(t, servers.Options{})
	pushSigned(from)
	for stop := int32(1); ; stop += 3 {
		to := servers.NewOldRegistry(t, servers.Options{})
		pairs := []registry.Pair{pair(from, "app:1", to, "app:1")}
		ctx, cancel := context.WithCancel(t.Context())
		var writes atomic.Int32
		to.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			// Unlike a real registry, this one would store a manifest whose body was cut short.
			body, err := io.ReadAll(r.Body)
			if err != nil || r.Method == http.MethodPut && writes.Add(1) >= stop {
				cancel()
				panic(http.ErrAbortHandler)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			return false
		})
		err := newClient().Copy(ctx, pairs, registry.CopyOptions{})[0].Err
		cancel()
		if err == nil {
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped at write %d: %v", stop, err)
		}
		to.Intercept(nil)
		wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{}), "")
		wantSame(t, from, to, "app")
	}
}

func TestCopyMovesNoTagUnlessTold(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	ours, theirs := from.PushImage("app:1", "new"), to.PushImage("app:1", "old")
	pairs := []registry.Pair{pair(from, "app:1", to, "app:1")}
	wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{}), network.TagTaken)
	wantNoWrite(t, to)

	pinned := newClient().Copy(t.Context(), []registry.Pair{pair(from, "app:1@"+ours, to, "app:1@"+ours)}, registry.CopyOptions{})
	wantKinds(t, pinned, "")
	if !pinned[0].TagLeft || to.Digest("app:1") != theirs || to.Digest("app@"+ours) != ours {
		t.Errorf("a pinned reference gave %+v", pinned[0])
	}

	wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{MoveTags: true}), "")
	if to.Digest("app:1") != ours {
		t.Error("the tag has not moved")
	}
}

func TestCopyKeepsTheMirrorsOwnSignatures(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	tag := "app:" + cosignTag(from.PushImage("app:1", "one"), ".sig")
	from.PushArtifact(tag, text("upstream"))
	pairs := []registry.Pair{pair(from, "app:1", to, "app:1")}
	for kind, layers := range map[network.Kind][]servers.Layer{"": {text("upstream"), text("own")}, network.TagTaken: {text("own")}} {
		own := to.PushArtifact(tag, layers...)
		wantKinds(t, newClient().Copy(t.Context(), pairs, registry.CopyOptions{}), kind)
		if to.Digest(tag) != own {
			t.Error("the signatures were replaced")
		}
	}
}

func TestCopyOfOneTagWithSeveralDigests(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	old, current, alone := from.PushImage("app:1", "old"), from.PushImage("app:1", "new"), from.PushImage("solo:2", "solo")
	from.PushImage("solo:2", "moved on")
	pairs := []registry.Pair{
		pair(from, "app:1@"+old, to, "app:1@"+old), pair(from, "app:1", to, "app"), pair(from, "app:1", to, "app:1"),
		pair(from, "solo:2@"+alone, to, "solo:2@"+alone),
	}
	for run := range 2 {
		to.TakeRequests()
		outcomes := newClient().Copy(t.Context(), pairs, registry.CopyOptions{MoveTags: true})
		wantKinds(t, outcomes, "", "", "", "")
		if !outcomes[0].TagLeft || to.Digest("app@"+old) != old || to.Digest("app:1") != current || to.Digest("solo@"+alone) != alone || to.Digest("solo:2") != "" {
			t.Errorf("run %d gave %+v", run, outcomes)
		}
	}
	wantNoWrite(t, to)
}

func TestAPinSetsItsTagOnlyAsTheOriginHasIt(t *testing.T) {
	from, dir := servers.NewRegistry(t, servers.Options{}), t.TempDir()
	old := from.PushImage("db:1", "old")
	must(newClient().Save(t.Context(), []string{from.Host + "/db:1@" + old}, dir, registry.CopyOptions{}))
	current := from.PushImage("db:1", "new")
	for _, step := range []struct {
		pins []string
		tag  string
	}{{[]string{old}, ""}, {[]string{old, current}, current}} {
		direct, loaded := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
		var pairs []registry.Pair
		var sources []string
		for _, pin := range step.pins {
			pairs, sources = append(pairs, pair(from, "db:1@"+pin, direct, "db:1@"+pin)), append(sources, from.Host+"/db:1@"+pin)
		}
		fine, options := make([]network.Kind, len(pairs)), registry.CopyOptions{}
		wantKinds(t, newClient().Copy(t.Context(), pairs, options), fine...)
		wantKinds(t, must(newClient().Save(t.Context(), sources, dir, options)), fine...)
		rename := func(source string) (string, error) { return strings.Replace(source, from.Host, loaded.Host, 1), nil }
		wantKinds(t, must(newClient().Load(t.Context(), dir, rename, options)), fine...)
		for _, mirror := range []*servers.Registry{direct, loaded} {
			if got := mirror.Digest("db:1"); got != step.tag || mirror.Digest("db@"+old) != old {
				t.Errorf("with %d pins, the tag is %q, want %q", len(pairs), got, step.tag)
			}
		}
	}
}

func TestOneFailureStopsNothingElse(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	closed, gone := servers.NewRegistry(t, locked), servers.NewRegistry(t, servers.Options{})
	gone.Stop()
	digest := from.PushImage("app:1", "one")
	from.PushImage("other:1", "two")
	from.PushArtifact("damaged:1", text("right"))
	chart := from.PushChart("charts/web:1.0.0", servers.Chart(t, "web", "1.0.0", nil))
	from.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/v2/damaged/blobs/") {
			return false
		}
		_, _ = w.Write([]byte("wrong"))
		return true
	})
	outcomes := newClient().Copy(t.Context(), []registry.Pair{
		pair(from, "missing:1", to, "missing:1"),
		pair(from, "app:1", closed, "app:1"),
		pair(gone, "app:1", to, "gone:1"),
		pair(from, "app:1", to, "both:1"), pair(from, "other:1", to, "both:1"),
		pair(from, "damaged:1", to, "damaged:1"),
		pair(from, "other:1", to, "other@"+digest),
		{Source: "robot:hunter2@" + from.Host + "/app:1", Destination: to.Host + "/user:1"},
		pair(from, "app:${TAG}", to, "template:1"),
		{Source: "oci://" + from.Host + "/charts/web:1.0.0", Destination: "oci://" + to.Host + "/web"},
	}, registry.CopyOptions{})
	wantKinds(t, outcomes, network.NotFound, network.NotAllowed, network.Unreachable, network.TwoSources, network.TwoSources,
		network.WrongDigest, network.WrongDigest, network.Invalid, network.Invalid, "")
	for _, outcome := range outcomes[:9] {
		if strings.Contains(outcome.Source+outcome.Err.Error(), "hunter2") {
			t.Errorf("a password in %+v", outcome)
		}
	}
	if to.Digest("web:1.0.0") != chart || to.Digest("both:1") != "" || to.Digest("damaged:1") != "" {
		t.Error("the mirror has the wrong content")
	}
}

func TestCopyToARegistryThatHidesWhatItLacks(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	pushSigned(from)
	var exists atomic.Bool
	to.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		exists.CompareAndSwap(false, r.Method == http.MethodPut)
		if exists.Load() || !strings.Contains(r.URL.Path, "/manifests/") {
			return false
		}
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	wantKinds(t, newClient().Copy(t.Context(), []registry.Pair{pair(from, "app:1", to, "app:1")}, registry.CopyOptions{}), "")
	wantSame(t, from, to, "app")
}

func TestCopyReadsEveryPageOfReferrers(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	pushSigned(from)
	from.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/referrers/") || r.URL.RawQuery != "" {
			return false
		}
		w.Header().Set("Link", "<"+r.URL.Path+`?page=2>; rel="next"`)
		w.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json; charset=utf-8")
		_, _ = w.Write([]byte(`{"manifests": []}`))
		return true
	})
	wantKinds(t, newClient().Copy(t.Context(), []registry.Pair{pair(from, "app:1", to, "app:1")}, registry.CopyOptions{}), "")
	wantSame(t, from, to, "app")
}

func TestSpellingsOfAReference(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]string{
		"redis":                            "docker.io/library/redis",
		"index.docker.io/redis:7":          "docker.io/library/redis:7",
		"bitnami/redis:7@" + digest:        "docker.io/bitnami/redis:7@" + digest,
		"oci://localhost:5000/a@" + digest: "localhost:5000/a@" + digest,
	} {
		if got, err := registry.ParseReference(text); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestMovingACosignTagLosesNoSignature(t *testing.T) {
	for name, c := range map[string]struct {
		mirror []servers.Layer
		want   []string
	}{
		"signed by the owner": {[]servers.Layer{text("first"), text("own")}, []string{"first", "own", "second"}},
		"only behind":         {[]servers.Layer{text("second")}, []string{"first", "second"}},
	} {
		t.Run(name, func(t *testing.T) {
			from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
			tag := "app:" + cosignTag(from.PushImage("app:1", "one"), ".sig")
			from.PushArtifact(tag, text("first"), text("second"))
			to.PushArtifact(tag, c.mirror...)
			for range 2 {
				to.TakeRequests()
				wantKinds(t, newClient().Copy(t.Context(), []registry.Pair{pair(from, "app:1", to, "app:1")}, registry.CopyOptions{MoveTags: true}), "")
			}
			wantNoWrite(t, to)
			signatures := must(remote.Image(to.Reference(tag)))
			var got []string
			for _, id := range must(signatures.ConfigFile()).RootFS.DiffIDs { // cosign goes by these when it signs again.
				got = append(got, string(must(io.ReadAll(must(must(signatures.LayerByDiffID(id)).Compressed())))))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAManifestThatIsNotItsDigest(t *testing.T) {
	from, to := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	from.PushImage("app:1", "one")
	from.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isManifest := r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/manifests/sha256:")
		if isManifest {
			_, _ = w.Write([]byte("{}"))
		}
		return isManifest
	})
	wantKinds(t, newClient().Copy(t.Context(), []registry.Pair{pair(from, "app:1", to, "app:1")}, registry.CopyOptions{}), network.WrongDigest)
	wantNoWrite(t, to)
}
