package fetch

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// site is a web server with its credentials. A chart's URL or a redirect may lead elsewhere; the credentials do not follow.
type site struct {
	base        *url.URL
	user        *url.Userinfo
	own, others http.RoundTripper
	options     network.Options
}

func (f *Fetcher) site(base *url.URL, user *url.Userinfo) *site {
	return &site{base, user, f.transport, f.transport, f.options.Network}
}

// parseWebURL splits the user, who may be nil, from a URL.
func parseWebURL(text string) (*url.URL, *url.Userinfo, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, nil, network.Errorf(network.Invalid, "it is not a valid URL with http:// or https://")
	}
	user := address.User
	address.User, address.Fragment = nil, ""
	return address, user, nil
}

func origin(address *url.URL) string {
	port := "80"
	if address.Scheme == "https" {
		port = "443"
	}
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + cmp.Or(address.Port(), port)
}

func (s *site) RoundTrip(request *http.Request) (*http.Response, error) {
	upgraded := *s.base
	upgraded.Scheme = "https"
	if to := origin(request.URL); to != origin(s.base) && to != origin(&upgraded) {
		return s.others.RoundTrip(request)
	}
	if s.user != nil {
		password, _ := s.user.Password()
		request = request.Clone(request.Context())
		request.SetBasicAuth(s.user.Username(), password)
	}
	return s.own.RoundTrip(request)
}

// encoding says whether a body may be compressed on its way. An archive may not: some servers label a .tgz as
// compressed, and it would arrive unpacked.
type encoding bool

const (
	compressed encoding = true
	verbatim   encoding = false
)

// get passes the body of a URL to read, and does so again if the connection breaks.
func (s *site) get(ctx context.Context, address *url.URL, mode encoding, read func(io.Reader) error) error {
	if address.Scheme != "http" && address.Scheme != "https" {
		return network.Errorf(network.Invalid, "it is not a valid URL with http:// or https://")
	}
	return s.options.Retry(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return err
		}
		request.Header.Set("User-Agent", "flux-transform")
		if mode == verbatim {
			request.Header.Set("Accept-Encoding", "identity")
		}
		response, err := (&http.Client{Transport: s}).Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return network.Status(response.StatusCode)
		}
		return read(response.Body)
	})
}

// File fetches a plain file over HTTP or HTTPS into Artifact.File. It is never pinned.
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
