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
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/opencontainers/go-digest"

	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Client talks to registries with the machine's credentials. It is safe for concurrent use, and meant for one run.
type Client struct {
	options   network.Options
	keychain  *keychain
	transport http.RoundTripper
	// requests bounds the small requests, and uploads the blobs under way. A request waits for no upload.
	requests, uploads network.Slots
	repositories      memo.Map[name.Repository, *Repository]
}

// NewClient returns a Client.
func NewClient(options network.Options) *Client {
	options = options.WithDefaults()
	return &Client{
		options: options, keychain: &keychain{files: credentialFiles(options)},
		transport: transport.NewUserAgent(&quirks{inner: network.NewTransport(options, nil)}, "flux-transform"),
		requests:  make(network.Slots, 2*options.Parallel), uploads: make(network.Slots, options.Parallel),
	}
}

// Repository returns the repository of a reference that ParseReference has returned.
// With plainHTTP it may answer without TLS, as loopback and private addresses always may.
func (c *Client) Repository(ref Reference, plainHTTP bool) *Repository {
	host, repository, _ := strings.Cut(ref.Name, "/")
	var options []name.Option
	if plainHTTP {
		options = append(options, name.Insecure)
	}
	registry, _ := name.NewRegistry(host, options...) // ParseReference has checked the host.
	key := registry.Repo(repository)
	return c.repositories.Get(key, func() *Repository {
		r := &Repository{client: c, name: ref.Name, remote: key}
		r.reconnect()
		return r
	})
}

// checkedReader fails in place of its last bytes if the content is not as described, so that no upload of it completes.
type checkedReader struct {
	io.ReadCloser
	want     v1.Descriptor
	verifier digest.Verifier
	read     int64
}

// checked wraps content. A v1.Hash that was parsed has an algorithm that is linked in.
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
	atEnd := err != nil || r.read >= r.want.Size
	if atEnd && (!r.verifier.Verified() || r.read != r.want.Size) {
		return 0, wrongContent(r.want.Digest.String())
	}
	return n, err
}

func wrongContent(digest string) error {
	return network.Errorf(network.WrongDigest, "the content is not that of %s", digest)
}

// Verify asks for each reference as a runtime would: by its digest if it has one. It pulls nothing, and returns an
// error for each, in their order: nil if it is there, or else of the kind NotFound, NotAllowed, Unreachable or Invalid.
func (c *Client) Verify(ctx context.Context, references []string) (answers []error) {
	var asked memo.Map[string, error]
	ask := func(text string) error {
		return asked.Get(text, func() error {
			ref, err := ParseReference(text)
			if err == nil {
				_, err = c.Repository(ref, false).Resolve(ctx, ref.version())
			}
			return err
		})
	}
	_ = each(c, references, ask) // All answers are remembered, and are collected next.
	for _, text := range references {
		answers = append(answers, ask(text))
	}
	return answers
}
