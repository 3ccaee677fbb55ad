package fetch

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// site is a web server with its credentials. A chart's URL or a redirect may lead elsewhere; the credentials do not follow.
type site struct {
	// base holds no credential. Those are in user, which may be nil.
	base        *url.URL
	user        *url.Userinfo
	own, others http.RoundTripper
}

var errNoWebURL = network.Errorf(network.Invalid, "it is not a valid URL with http:// or https://")

func isWeb(address *url.URL) bool { return address.Scheme == "http" || address.Scheme == "https" }

// site returns the site of a URL, with the credentials that the URL has.
func (f *Fetcher) site(text string) (*site, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || !isWeb(address) {
		return nil, errNoWebURL
	}
	s := &site{address, address.User, f.transport, f.transport}
	address.User, address.Fragment = nil, ""
	return s, nil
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
func (f *Fetcher) get(ctx context.Context, s *site, address *url.URL, mode encoding, read func(io.Reader) error) error {
	err := f.options.Network.Retry(ctx, func() error {
		if !isWeb(address) {
			return errNoWebURL
		}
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
	return network.About(network.Redact(address.String()), err)
}

// save downloads a URL to a path.
func (f *Fetcher) save(ctx context.Context, s *site, address *url.URL, path string) error {
	return f.get(ctx, s, address, verbatim, func(body io.Reader) error { return f.saveDownload(path, body) })
}

// File fetches a plain file over HTTP or HTTPS. It is never pinned.
func (f *Fetcher) File(ctx context.Context, rawURL string) (Artifact, error) {
	subject := network.Redact(rawURL)
	s, err := f.site(rawURL)
	if err != nil {
		return Artifact{}, network.About(subject, err)
	}
	return f.fetch(ctx, request{subject, s.base.String(), s.user, f.checkFiles, func(ctx context.Context) (Artifact, error) {
		path, err := f.cache.Store("", func(path string) error { return f.save(ctx, s, s.base, path) })
		return Artifact{Path: path}, err
	}})
}
