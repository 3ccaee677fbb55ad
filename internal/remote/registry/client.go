package registry

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Client talks to registries with the machine's credentials. It is safe for concurrent use, and meant for one run.
type Client struct {
	options   network.Options
	plainHTTP []string
	keychain  *keychain
	transport http.RoundTripper
	remote    []remote.Option

	mutex        sync.Mutex
	repositories map[name.Repository]*Repository
}

// NewClient returns a Client. The hosts in plainHTTP may answer without TLS, as loopback and private addresses may.
func NewClient(options network.Options, plainHTTP ...string) *Client {
	c := &Client{
		options: options.WithDefaults(), plainHTTP: plainHTTP,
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
	if plainHTTP || slices.ContainsFunc(c.plainHTTP, func(other string) bool { return imageref.CanonicalHost(other) == host }) {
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
