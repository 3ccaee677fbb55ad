package servers

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Registry is an OCI registry at Host. Its methods take a reference without the host, such as team/app:1.0, and need
// no password, never fail at random, and are not among the requests.
type Registry struct {
	*Server
	// Direct is a second host with the same content, which behaves as the methods do.
	Direct string
	t      testing.TB
}

// Layer is a layer of an artifact.
type Layer struct {
	MediaType string
	Content   []byte
}

// The types of the layers that `helm push` and `flux push artifact` write.
const (
	ChartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	FluxLayer  = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

// NewRegistry starts a registry with the referrers API.
func NewRegistry(t testing.TB, options Options) *Registry {
	t.Helper()
	return newRegistry(t, options, true)
}

// NewOldRegistry starts a registry without the referrers API.
func NewOldRegistry(t testing.TB, options Options) *Registry {
	t.Helper()
	return newRegistry(t, options, false)
}

func newRegistry(t testing.TB, options Options, referrers bool) *Registry {
	t.Helper()
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(referrers))
	return &Registry{New(t, options, handler), New(t, Options{}, handler).Host, t}
}

// DockerLogin writes the file that `docker login` would for the registries, and returns the entry of the environment
// that names its folder.
func DockerLogin(t testing.TB, registries ...*Registry) string {
	t.Helper()
	var entries []string
	for _, r := range registries {
		if r.options.Password == "" {
			continue
		}
		auth := base64.StdEncoding.EncodeToString([]byte(r.options.User + ":" + r.options.Password))
		entries = append(entries, fmt.Sprintf(`%q: {"auth": %q}`, r.Host, auth))
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"auths": {`+strings.Join(entries, ",")+`}}`), 0o600))
	return "DOCKER_CONFIG=" + dir
}

// Reference returns a reference on the host Direct.
func (r *Registry) Reference(ref string) name.Reference {
	r.t.Helper()
	parsed, err := name.ParseReference(r.Direct + "/" + ref)
	must(r.t, err)
	return parsed
}

// Digest returns the digest that a reference stands for, or nothing.
func (r *Registry) Digest(ref string) string {
	r.t.Helper()
	found, err := remote.Head(r.Reference(ref))
	if err != nil {
		return ""
	}
	return found.Digest.String()
}

// PushArtifact pushes layers, and returns the manifest's digest.
func (r *Registry) PushArtifact(ref string, layers ...Layer) string {
	r.t.Helper()
	return r.push(ref, r.artifact(layers...))
}

// PushChart pushes a chart's archive.
func (r *Registry) PushChart(ref string, archive []byte) string {
	r.t.Helper()
	return r.push(ref, mutate.ConfigMediaType(r.artifact(Layer{ChartLayer, archive}), "application/vnd.cncf.helm.config.v1+json"))
}

// PushImage pushes an index for two platforms, and returns its digest. Other content gives another digest.
func (r *Registry) PushImage(ref, content string) string {
	r.t.Helper()
	var index v1.ImageIndex = empty.Index
	for _, architecture := range []string{"amd64", "arm64"} {
		layer := func(text string) Layer {
			return Layer{string(types.OCILayer), Archive(r.t, map[string]string{"file": text})}
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        r.artifact(layer("base"), layer(content+architecture)),
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}},
		})
	}
	return r.push(ref, index)
}

// Attach pushes a referrer of subject, and returns its digest.
func (r *Registry) Attach(subject, content string) string {
	r.t.Helper()
	found, err := remote.Head(r.Reference(subject))
	must(r.t, err)
	referrer := mutate.Subject(r.artifact(Layer{"text/plain", []byte(content)}), *found).(v1.Image)
	digest, err := referrer.Digest()
	must(r.t, err)
	return r.push(r.Reference(subject).Context().RepositoryStr()+"@"+digest.String(), referrer)
}

func (r *Registry) artifact(layers ...Layer) v1.Image {
	r.t.Helper()
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	for _, layer := range layers {
		var err error
		image, err = mutate.AppendLayers(image, static.NewLayer(layer.Content, types.MediaType(layer.MediaType)))
		must(r.t, err)
	}
	return image
}

func (r *Registry) push(ref string, content remote.Taggable) string {
	r.t.Helper()
	must(r.t, remote.Push(r.Reference(ref), content))
	return r.Digest(ref)
}
