package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Repository is one repository of a registry. In its methods, a version is a tag or a digest.
type Repository struct {
	client *Client
	name   string
	remote name.Repository
	puller atomic.Pointer[remote.Puller]
	pusher atomic.Pointer[remote.Pusher]
	// reader is made when it is first needed, for the requests that the library does not make.
	reader atomic.Pointer[http.Client]
}

// reconnect forgets the tokens. It makes no request.
func (r *Repository) reconnect() {
	options := []remote.Option{
		remote.WithAuthFromKeychain(r.client.keychain), remote.WithTransport(r.client.transport), remote.WithNondistributable,
		// The library's own retries know neither Retry-After nor the context.
		remote.WithRetryPredicate(func(error) bool { return false }), remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
	}
	puller, _ := remote.NewPuller(options...) // Both fail only for options that contradict each other.
	pusher, _ := remote.NewPusher(options...)
	r.puller.Store(puller)
	r.pusher.Store(pusher)
	r.reader.Store(nil)
}

func (r *Repository) String() string { return r.name }

// Resolve returns the manifest that a version stands for, or nil with an error. It does not count as a pull.
func (r *Repository) Resolve(ctx context.Context, version string) (found *v1.Descriptor, err error) {
	err = r.call(ctx, version, func() (err error) {
		found, err = r.puller.Load().Head(ctx, r.reference(version))
		return err
	})
	if network.KindOf(err) != network.Invalid {
		return found, err
	}
	m, err := r.manifestOf(ctx, version) // Not every registry answers HEAD in full.
	if err != nil {
		return nil, err
	}
	return &m.descriptor, nil
}

// manifestOf reads the manifest of a version.
func (r *Repository) manifestOf(ctx context.Context, version string) (m *Manifest, err error) {
	err = r.call(ctx, version, func() error {
		found, err := r.puller.Load().Get(ctx, r.reference(version))
		if err == nil {
			m, err = parseManifest(found.Descriptor, found.Manifest)
		} else if strings.Contains(err.Error(), "does not match requested digest") { // The library's error has no type.
			err = wrongContent(version)
		}
		return err
	})
	return m, err
}

// Tags lists all tags.
func (r *Repository) Tags(ctx context.Context) (tags []string, err error) {
	err = r.call(ctx, "", func() (err error) {
		tags, err = r.puller.Load().List(ctx, r.remote)
		return err
	})
	return tags, err
}

// Blob opens a layer. Reading fails if the content is not as described, or with a temporary error if the connection breaks.
func (r *Repository) Blob(ctx context.Context, blob v1.Descriptor) (content io.ReadCloser, err error) {
	err = r.call(ctx, blob.Digest.String(), func() error {
		layer, err := r.puller.Load().Layer(ctx, r.remote.Digest(blob.Digest.String()))
		if err == nil {
			content, err = layer.Compressed()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return checked(content, blob), nil
}

// Manifest reads the manifest that d describes.
func (r *Repository) Manifest(ctx context.Context, d v1.Descriptor) (*Manifest, error) {
	return r.manifestOf(ctx, d.Digest.String())
}

func (r *Repository) reference(version string) name.Reference {
	if isDigest(version) {
		return r.remote.Digest(version)
	}
	return r.remote.Tag(version)
}

// call is retry for a small request, of which only so many run at once.
func (r *Repository) call(ctx context.Context, version string, try func() error) error {
	defer r.client.requests.Take()()
	return r.retry(ctx, version, try)
}

// retry runs a call of the library with retries, and gives its error a kind and a subject.
func (r *Repository) retry(ctx context.Context, version string, try func() error) error {
	subject := Reference{Name: r.name, Tag: version}
	if isDigest(version) {
		subject = Reference{Name: r.name, Digest: version}
	}
	err := r.client.options.Retry(ctx, func() error { return r.explain(try()) })
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return network.About(subject.String(), err)
}

func (r *Repository) explain(err error) error {
	answer, ok := errors.AsType[*transport.Error](err)
	// Where the library tried both HTTPS and HTTP, a bad certificate says more than the answer to HTTP.
	if !ok || network.KindOf(err) != "" {
		return err
	}
	failure := network.Status(answer.StatusCode)
	for _, detail := range answer.Errors {
		// Only the code is quoted, since a server may echo a request in its message.
		failure.Reason += fmt.Sprintf(" %q", detail.Code)
		switch detail.Code {
		case transport.BlobUploadUnknownErrorCode, transport.BlobUploadInvalidErrorCode, transport.DigestInvalidErrorCode:
			// What we send is checked. So the registry lost the upload, or had ended it when an answer went missing.
			if answer.Request != nil && strings.Contains(answer.Request.URL.Path, "/blobs/uploads/") {
				failure.Kind, failure.Temporary = network.Unreachable, true
			}
		case transport.DeniedErrorCode, transport.UnauthorizedErrorCode:
			failure.Kind = network.NotAllowed
		case transport.NameUnknownErrorCode:
			if answer.Request != nil && !isRead(answer.Request.Method) {
				failure.Kind, failure.Subject = network.NoRepository, r.name
			}
		}
	}
	if answer.StatusCode == http.StatusMethodNotAllowed && answer.Request != nil && !isRead(answer.Request.Method) {
		failure.Kind = network.NotAllowed // A registry that is read-only.
	}
	if failure.Kind == network.NotAllowed {
		failure.Reason += "; " + r.client.keychain.login(r.remote).note
	}
	return failure
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func (r *Repository) putBlob(ctx context.Context, blob v1.Descriptor, open opener) error {
	return r.retry(ctx, blob.Digest.String(), func() error {
		layer, err := partial.CompressedToLayer(upload{blob, open})
		if err != nil {
			return err
		}
		return r.pusher.Load().Upload(ctx, r.remote, layer)
	})
}

// putManifest also lists a referrer under the fallback tag, where the registry has no referrers API.
func (r *Repository) putManifest(ctx context.Context, m *Manifest, tag string) error {
	version := cmp.Or(tag, m.descriptor.Digest.String())
	return r.call(ctx, version, func() error {
		return r.pusher.Load().Put(ctx, r.reference(version), m)
	})
}

// upload is a blob in the form that the library pushes.
type upload struct {
	blob v1.Descriptor
	open opener
}

func (u upload) Digest() (v1.Hash, error)            { return u.blob.Digest, nil }
func (u upload) Size() (int64, error)                { return u.blob.Size, nil }
func (u upload) MediaType() (types.MediaType, error) { return u.blob.MediaType, nil }
func (u upload) Compressed() (io.ReadCloser, error)  { return u.open() }

// source is what a copy reads.
type source interface {
	String() string
	Resolve(ctx context.Context, version string) (*v1.Descriptor, error)
	Blob(ctx context.Context, blob v1.Descriptor) (io.ReadCloser, error)
	Manifest(ctx context.Context, d v1.Descriptor) (*Manifest, error)
	referrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error)
}

// store is a source that can be written: a repository in a registry, or in an OCI layout.
type store interface {
	source
	// putBlob calls open only if the store lacks the blob.
	putBlob(ctx context.Context, blob v1.Descriptor, open opener) error
	// putManifest writes m under a tag, or else under its digest.
	putManifest(ctx context.Context, m *Manifest, tag string) error
}

type opener func() (io.ReadCloser, error)
