// Package images decides where an image is pulled from.
//
// A [Mirror] replaces the host of a reference with a prefix, or puts the
// prefix before a name that has no host. The tag and the digest never change.
// A reference that already starts with one of the mirror's prefixes is left,
// so a second run changes nothing.
package images

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

// The reasons why [Mirror.Rewrite] leaves a valid reference.
var (
	ErrMirrored = errors.New("it is in the mirror already")
	ErrSkipped  = errors.New("it matches a skip pattern")
	ErrNoMirror = errors.New("no mirror is set for its host")
)

// Mirror gives references their new names. It is safe for concurrent use.
type Mirror struct {
	// routes has the longest origin first, and the empty origin of Registry last.
	routes            []route
	skip              []*regexp.Regexp
	library, keepHost bool
}

type route struct{ origin, prefix string }

// Destination is a mirrored reference, in the two parts that Helm values keep apart.
type Destination struct {
	// Prefix stands where the host stood.
	Prefix string
	// Rest is the path, with the tag and the digest.
	Rest string
}

// String returns the whole reference.
func (d Destination) String() string { return d.Prefix + "/" + d.Rest }

// Kind says what a reference names. It is empty for a container image.
type Kind string

// The kinds of reference other than a container image.
const (
	Artifact        Kind = "OCI artifact"
	ChartRepository Kind = "chart repository"
	Chart           Kind = "chart"
)

var objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)

// New checks the options. Its errors give the right spelling where there is one.
func New(options Options) (*Mirror, error) {
	m := &Mirror{library: options.Library, keepHost: options.KeepHost}
	if name := options.PullSecret; name != "" && (len(name) > 253 || !objectName.MatchString(name)) {
		return nil, fmt.Errorf("the pull secret %q is not the name of a Secret: up to 253 lower-case letters, digits, - and ., with no namespace", name)
	}
	for _, origin := range slices.Sorted(maps.Keys(options.Mirror)) {
		if err := m.addRoute(origin, options.Mirror[origin]); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(m.routes, func(a, b route) int { return cmp.Compare(len(b.origin), len(a.origin)) })
	if options.Registry != "" {
		prefix, err := checkPrefix("registry", options.Registry)
		if err != nil {
			return nil, err
		}
		m.routes = append(m.routes, route{prefix: prefix})
	}
	for _, glob := range options.SkipImage {
		pattern, err := regexp.Compile(imageref.Globs(glob))
		if err != nil {
			return nil, fmt.Errorf("the skip pattern %q: %w", glob, err)
		}
		m.skip = append(m.skip, pattern)
	}
	return m, nil
}

func (m *Mirror) addRoute(origin, prefix string) error {
	origin, originErr := checkPrefix("mirror origin", origin)
	prefix, prefixErr := checkPrefix("mirror prefix", prefix)
	if err := cmp.Or(originErr, prefixErr); err != nil {
		return err
	}
	origin = imageref.CanonicalPrefix(origin)
	for _, other := range m.routes {
		if other.origin == origin && other.prefix != prefix {
			return fmt.Errorf("the origin %s has two mirrors, %s and %s", strings.TrimSuffix(origin, "/"), other.prefix, prefix)
		}
	}
	m.routes = append(m.routes, route{origin, prefix})
	return nil
}

var portAndBrackets = strings.NewReplacer("[", "", "]", "", ":", "-")

// hostAsElement spells a host as one element of a path.
func hostAsElement(host string) string { return strings.Trim(portAndBrackets.Replace(host), "-") }

// holds reports whether a reference is in one of the mirrors.
func (m *Mirror) holds(reference string) bool {
	return slices.ContainsFunc(m.routes, func(r route) bool { return strings.HasPrefix(reference+"/", r.prefix+"/") })
}

func (m *Mirror) routeFor(name string) (route, bool) {
	for _, r := range m.routes {
		if strings.HasPrefix(name+"/", r.origin) {
			return r, true
		}
	}
	return route{}, false
}

// Rewrite returns where a reference is pulled from. Its error says why the
// reference stays: one of this package's errors, or that it is not valid.
func (m *Mirror) Rewrite(reference string) (Destination, error) {
	ref, err := imageref.Parse(reference)
	switch {
	case m.skips(reference), err == nil && m.skips(ref.Name(), ref.CanonicalName(), ref.CanonicalName()+ref.Version):
		return Destination{}, ErrSkipped
	case m.holds(reference):
		return Destination{}, ErrMirrored
	case err != nil:
		return Destination{}, err
	}

	name := ref.CanonicalName()
	to, hasRoute := m.routeFor(name)
	if !hasRoute {
		return Destination{}, ErrNoMirror
	}
	origin, prefix, path := to.origin, to.prefix, ref.Path
	if m.library && ref.IsOfficial() {
		path = "library/" + path
	}
	switch {
	case m.keepHost:
		prefix += "/" + hostAsElement(imageref.CanonicalHost(ref.Host))
	case name+"/" == origin: // The origin is this very repository, which keeps its last element.
		path = name[strings.LastIndexByte(name, '/')+1:]
	case strings.Count(origin, "/") > 1:
		path = name[len(origin):]
	}
	return Destination{Prefix: prefix, Rest: path + ref.Version}, nil
}

func (m *Mirror) skips(spellings ...string) bool {
	return slices.ContainsFunc(m.skip, func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(spellings, pattern.MatchString)
	})
}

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
