// Package registry talks to OCI registries: it reads artifacts, fills a mirror, and checks one.
//
// Manifests and blobs are copied byte for byte, so digests stay. A manifest is written after all that it names, and a
// tag after its manifest. So what a destination has is whole, and a run that was interrupted goes on where it stopped.
//
// Every error is a *network.Error, or that of the context.
package registry

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/opencontainers/go-digest"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Client talks to registries with the machine's credentials. It is safe for concurrent use, and meant for one run.
type Client struct {
	options   network.Options
	keychain  *keychain
	transport http.RoundTripper
	remote    []remote.Option

	mutex        sync.Mutex
	repositories map[name.Repository]*Repository
}

// NewClient returns a Client.
func NewClient(options network.Options) *Client {
	c := &Client{
		options:  options.WithDefaults(),
		keychain: &keychain{files: credentialFiles(options)}, repositories: map[name.Repository]*Repository{},
	}
	c.transport = transport.NewUserAgent(manifestChecker{network.NewTransport(options, nil)}, "flux-transform")
	c.remote = []remote.Option{
		remote.WithAuthFromKeychain(c.keychain),
		remote.WithTransport(c.transport),
		remote.WithJobs(c.options.Parallel),
		remote.WithNondistributable,
		// The library's own retries know neither Retry-After nor the context.
		remote.WithRetryPredicate(func(error) bool { return false }),
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
	}
	return c
}

// Repository returns the repository of ref. With plainHTTP it may answer without TLS.
func (c *Client) Repository(ref Reference, plainHTTP bool) (*Repository, error) {
	host, repository, _ := strings.Cut(ref.Name, "/")
	var options []name.Option
	if plainHTTP {
		options = append(options, name.Insecure)
	}
	registry, err := name.NewRegistry(host, options...)
	if err != nil {
		return nil, network.About(ref.Name, err)
	}
	key := registry.Repo(repository)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.repositories[key] == nil {
		r := &Repository{client: c, name: ref.Name, remote: key}
		if err := r.connect(); err != nil {
			return nil, network.About(ref.Name, err)
		}
		c.repositories[key] = r
	}
	return c.repositories[key], nil
}

// manifestChecker checks a manifest that is asked for by digest. The library does too, but its error has no type.
type manifestChecker struct{ inner http.RoundTripper }

func (m manifestChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := m.inner.RoundTrip(request)
	if err != nil || request.Method != http.MethodGet || response.StatusCode != http.StatusOK {
		return response, err
	}
	folder, version := path.Split(request.URL.Path)
	digest, err := v1.NewHash(version)
	if err == nil && strings.HasSuffix(folder, "/manifests/") {
		response.Body = checked(response.Body, v1.Descriptor{Digest: digest, Size: response.ContentLength})
	}
	return response, nil
}

// checkedReader fails in place of its last bytes if the content is not as described, so that no upload of it completes.
type checkedReader struct {
	io.ReadCloser
	want     v1.Descriptor
	verifier digest.Verifier
	read     int64
}

// checked wraps content. A negative size is unknown. A v1.Hash that was parsed has an algorithm that is linked in.
func checked(content io.ReadCloser, want v1.Descriptor) io.ReadCloser {
	return &checkedReader{ReadCloser: content, want: want, verifier: digest.Digest(want.Digest.String()).Verifier()}
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if network.KindOf(err) != "" || errors.As(err, new(*fs.PathError)) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return n, err
	}
	// Any other error is the library's own check of the digest, at the end of the content.
	_, _ = r.verifier.Write(p[:n])
	r.read += int64(n)
	sized := r.want.Size >= 0
	atEnd := err != nil || sized && r.read >= r.want.Size
	if atEnd && (!r.verifier.Verified() || sized && r.read != r.want.Size) {
		return 0, network.Errorf(network.WrongDigest, "the content is not that of %s", r.want.Digest)
	}
	return n, err
}
