package registry

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Bounds on a list of referrers, far above any real one.
const (
	mostPages   = 1000
	largestPage = 32 << 20
)

var nextLink = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next`)

// referrers asks the referrers API, or else reads its fallback tag. The library would read only the first page.
func (r *Repository) referrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error) {
	next := &url.URL{Scheme: r.remote.Scheme(), Host: r.remote.RegistryStr(), Path: "/v2/" + r.remote.RepositoryStr() + "/referrers/" + subject.String()}
	var found []v1.Descriptor
	for number := range mostPages {
		var page *referrersPage
		err := r.call(ctx, subject.String(), func() (err error) {
			page, err = r.referrersPage(ctx, next)
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case page == nil && number == 0:
			return r.taggedReferrers(ctx, subject)
		case page == nil:
			return nil, network.About(r.name, network.Errorf(network.Invalid, "a page of the referrers of %s is missing", subject))
		}
		found, next = append(found, page.Manifests...), page.next
		if next == nil {
			return found, nil
		}
	}
	return nil, network.About(r.name, network.Errorf(network.Invalid, "the list of the referrers of %s has no end", subject))
}

// taggedReferrers reads the fallback tag. It first asks whether there is one, since Docker Hub counts each GET as a pull.
func (r *Repository) taggedReferrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error) {
	tag := subject.Algorithm + "-" + subject.Hex
	if found, err := find(ctx, r, tag); found == nil {
		return nil, err
	}
	list, err := r.manifestOf(ctx, tag)
	if err != nil {
		return nil, err
	}
	return list.Manifests, nil
}

type referrersPage struct {
	Manifests []v1.Descriptor `json:"manifests"`
	next      *url.URL
}

// referrersPage returns nil if the registry has no such API.
func (r *Repository) referrersPage(ctx context.Context, address *url.URL) (*referrersPage, error) {
	response, err := r.get(ctx, address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	unknown := []int{http.StatusNotFound, http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented}
	if slices.Contains(unknown, response.StatusCode) {
		return nil, nil
	}
	if err := transport.CheckError(response, http.StatusOK); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), string(types.OCIImageIndex)) {
		return nil, nil
	}
	var page referrersPage
	if err := json.NewDecoder(io.LimitReader(response.Body, largestPage)).Decode(&page); err != nil {
		return nil, err
	}
	if link := nextLink.FindStringSubmatch(response.Header.Get("Link")); link != nil {
		page.next, err = response.Request.URL.Parse(link[1])
	}
	return &page, err
}

func (r *Repository) get(ctx context.Context, address *url.URL) (*http.Response, error) {
	reader := r.reader.Load()
	if reader == nil {
		login := r.client.keychain.login(r.remote)
		authorized, err := transport.NewWithContext(ctx, r.remote.Registry, login.Authenticator, r.client.transport, []string{r.remote.Scope(transport.PullScope)})
		if err != nil {
			return nil, err
		}
		reader = &http.Client{Transport: authorized}
		r.reader.Store(reader)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", string(types.OCIImageIndex))
	return reader.Do(request)
}
