package fetch

import (
	"context"
	"io"
	"net/url"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// File fetches a plain file over HTTP or HTTPS, as File. It is never pinned.
func (f *Fetcher) File(ctx context.Context, rawURL string) (Artifact, error) {
	subject := network.Redact(rawURL)
	address, user, err := parseWebURL(rawURL)
	if err != nil {
		return Artifact{}, network.About(subject, err)
	}
	return f.fetch(ctx, request{
		subject: subject, key: cache.Key("url", address.String()), user: user.String(),
		get: func(ctx context.Context) (Artifact, error) {
			return f.downloadFile(ctx, f.site(address, user), address, f.checkFiles)
		},
	})
}

// downloadFile fetches a file whose digest is not known, and stores it under the one that it has.
func (f *Fetcher) downloadFile(ctx context.Context, site *site, address *url.URL, check check) (Artifact, error) {
	var digest string
	path, err := f.cache.store(check, func(path string) (_ string, err error) {
		digest, err = f.save(ctx, site, address, path)
		return cache.Key("file", digest), err
	})
	return Artifact{File: path, Revision: digest, Digest: digest}, err
}

func (f *Fetcher) save(ctx context.Context, site *site, address *url.URL, path string) (digest string, err error) {
	if err := site.get(ctx, address, verbatim, func(body io.Reader) error { return f.saveDownload(path, body) }); err != nil {
		return "", network.About(network.Redact(address.String()), err)
	}
	return cache.HashFile(path)
}
