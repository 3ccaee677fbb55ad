package images

import (
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

var (
	webHost = regexp.MustCompile(`^([a-z0-9]+([.-]+[a-z0-9]+)*|\[[0-9a-f:]+\])(:\d+)?$`)
	// unfitForPath matches what a registry does not take between the letters and digits of a name.
	unfitForPath = regexp.MustCompile(`[^a-z0-9]{2,}|[^a-z0-9._-]`)
)

// RewriteChart is [Mirror.Rewrite] for a chart in a Helm repository of HTTP, which is written as URL/NAME:TAG.
// Skip patterns and origins are compared with the URL alone, since all charts of a repository move with it.
// Its place is PREFIX/HOST/PATH/NAME:TAG whatever KeepHost says, since many such URLs have no path to tell them apart.
func (m *Mirror) RewriteChart(reference string) (Destination, error) {
	repository, _, _ := imageref.SplitWebChart(reference)
	chart := reference[len(repository):]
	address, isWeb := imageref.CutWeb(repository)
	host, path, _ := strings.Cut(strings.ToLower(address), "/")
	to, hasRoute := m.routeFor(strings.ToLower(address))
	switch {
	case m.skips(repository, repository+"/", address, address+"/"):
		return Destination{}, ErrSkipped
	case m.holds(address):
		return Destination{}, ErrMirrored
	case !isWeb, !webHost.MatchString(host):
		return Destination{}, imageref.ErrInvalid
	case !hasRoute:
		return Destination{}, ErrNoMirror
	}
	var rest strings.Builder
	for element := range strings.SplitSeq(path, "/") {
		if element = strings.Trim(unfitForPath.ReplaceAllString(element, "-"), "._-"); element != "" {
			rest.WriteString(element + "/")
		}
	}
	return Destination{Prefix: to.prefix + "/" + hostAsElement(host), Rest: rest.String() + chart[1:]}, nil
}
