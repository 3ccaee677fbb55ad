package registry

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// quirks is a transport that turns the unusual answers of some registries into those that the library expects. It lies
// below the library, which makes some of these requests by itself.
type quirks struct {
	inner http.RoundTripper
	// tokenServices has the *url.URL that tokenPath stands for on each host.
	tokenServices sync.Map
}

// tokenPath is where the library is told to find a token service that is on another port. No server is asked for it.
const tokenPath = "/flux-transform/token-service"

var (
	// attachmentPath matches the places where signatures and other referrers may or may not be.
	attachmentPath = regexp.MustCompile(`/(manifests/sha\d+-[0-9a-f]{64,}(\.\w+)?|referrers/sha\d+:[0-9a-f]+)$`)
	bearerRealm    = regexp.MustCompile(`(?i)^bearer .*\brealm="([^"]+)"`)
)

func (q *quirks) RoundTrip(request *http.Request) (*http.Response, error) {
	if service, ok := q.tokenServices.Load(request.URL.Host); ok && request.URL.Path == tokenPath {
		address := *service.(*url.URL)
		address.RawQuery = request.URL.RawQuery
		request = request.Clone(request.Context())
		request.URL, request.Host = &address, ""
	}
	response, err := q.inner.RoundTrip(request)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusForbidden && isRead(request.Method) && attachmentPath.MatchString(request.URL.Path):
		// Artifactory answers so for one that it lacks. A login that is too weak has shown at the image itself.
		response.StatusCode = http.StatusNotFound
		_ = response.Body.Close() // It may say DENIED.
		response.Body = http.NoBody
	case response.StatusCode == http.StatusUnauthorized && request.URL.Path == "/v2/":
		challenges := response.Header["Www-Authenticate"]
		for i, challenge := range challenges {
			challenges[i] = q.admitTokenService(request.URL, challenge)
		}
	}
	return response, err
}

// admitTokenService returns a challenge that the library accepts, if its token service is on another port of the registry's
// own host. The library refuses one on a private address, so that a registry cannot send us to other machines of our network.
// That check still holds for every other host, and so does its check of the scheme.
func (q *quirks) admitTokenService(registry *url.URL, challenge string) string {
	realm := bearerRealm.FindStringSubmatch(challenge)
	if realm == nil {
		return challenge
	}
	service, err := url.Parse(realm[1])
	if err != nil || service.Hostname() != registry.Hostname() || service.Host == registry.Host {
		return challenge
	}
	q.tokenServices.Store(registry.Host, service)
	alias := url.URL{Scheme: service.Scheme, Host: registry.Host, Path: tokenPath, RawQuery: service.RawQuery}
	return strings.TrimSuffix(realm[0], realm[1]+`"`) + alias.String() + `"` + challenge[len(realm[0]):]
}
