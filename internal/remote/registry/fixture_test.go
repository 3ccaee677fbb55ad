package registry_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

var locked = servers.Options{User: "robot", Password: "hunter2-hunter2"}

func newClient(environ ...string) *registry.Client {
	return registry.NewClient(network.Options{Environ: environ, Pause: time.Microsecond, Attempts: 20})
}

func pair(from *servers.Registry, source string, to *servers.Registry, destination string) registry.Pair {
	return registry.Pair{Source: from.Host + "/" + source, Destination: to.Host + "/" + destination}
}

func wantKinds(t *testing.T, outcomes []registry.Outcome, kinds ...network.Kind) {
	t.Helper()
	if len(outcomes) != len(kinds) {
		t.Fatalf("got %+v, want %d outcomes", outcomes, len(kinds))
	}
	for i, outcome := range outcomes {
		if network.KindOf(outcome.Err) != kinds[i] || kinds[i] == "" && outcome.Err != nil {
			t.Fatalf("%s: got %v, want the kind %q", outcome.Source, outcome.Err, kinds[i])
		}
	}
}

func wantNoWrite(t *testing.T, r *servers.Registry) {
	t.Helper()
	for _, request := range r.TakeRequests() {
		if request.Method != http.MethodGet && request.Method != http.MethodHead {
			t.Errorf("unwanted %v", request)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cosignTag(digest, suffix string) string { return strings.Replace(digest, ":", "-", 1) + suffix }

func text(content string) servers.Layer {
	return servers.Layer{MediaType: "text/plain", Content: []byte(content)}
}

// pushSigned pushes app:1 with six attachments of all sorts.
func pushSigned(r *servers.Registry) string {
	digest := r.PushImage("app:1", "one")
	platform := must(must(remote.Index(r.Reference("app:1"))).IndexManifest()).Manifests[1].Digest.String()
	r.Attach("app@"+r.Attach("app:1", "sbom"), "signature of the sbom")
	r.Attach("app:1", "signature")
	r.Attach("app@"+platform, "provenance")
	r.PushArtifact("app:"+cosignTag(digest, ".sig"), text("signature"))
	r.PushArtifact("app:"+cosignTag(platform, ".att"), text("attestation"))
	return digest
}

// contents pulls all that hangs on a reference with the library alone, which checks each digest, and lists it.
func contents(r *servers.Registry, repository, version string) []string {
	found := must(remote.Get(r.Reference(repository + version)))
	digest := found.Digest.String()
	all := []string{digest + " " + string(found.MediaType)}
	var next []v1.Descriptor
	if found.MediaType.IsIndex() {
		next = must(must(found.ImageIndex()).IndexManifest()).Manifests
	} else {
		image := must(found.Image())
		must(image.RawConfigFile())
		for _, layer := range must(image.Layers()) {
			content := must(layer.Compressed())
			all = append(all, string(must(io.ReadAll(content))))
			_ = content.Close()
		}
	}
	next = append(next, must(must(remote.Referrers(r.Reference(repository).Context().Digest(digest))).IndexManifest()).Manifests...)
	for _, d := range next {
		all = append(all, contents(r, repository, "@"+d.Digest.String())...)
	}
	for _, suffix := range []string{".sig", ".att", ".sbom"} {
		if tag := ":" + cosignTag(digest, suffix); r.Digest(repository+tag) != "" {
			all = append(all, contents(r, repository, tag)...)
		}
	}
	slices.Sort(all)
	return all
}

func wantSame(t *testing.T, from, to *servers.Registry, destination string) {
	t.Helper()
	if got, want := contents(to, destination, ":1"), contents(from, "app", ":1"); !slices.Equal(got, want) {
		t.Errorf("the mirror has %d parts, and the source %d", len(got), len(want))
	}
}
