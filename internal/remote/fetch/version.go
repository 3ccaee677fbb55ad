package fetch

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// parseVersion reads a version as Flux does: three numbers, perhaps after a v. It returns nil for anything else.
func parseVersion(text string) *semver.Version {
	if strings.Count(text, ".") < 2 {
		return nil
	}
	version, _ := semver.NewVersion(text)
	return version
}

var release = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-(alpha|beta|rc)\.?\d+)?(\+[\w.-]*\d[\w.-]*)?$`)

// isRelease reports whether a tag or a version is published only once, by custom. Others that are valid
// versions, such as 0.0.0, 0.0.0-main, 1.2.3-SNAPSHOT and 1.2.3-alpine, are published again and again.
func isRelease(text string) bool {
	return release.MatchString(text) && !strings.HasPrefix(strings.TrimPrefix(text, "v"), "0.0.0")
}

// highest returns the items with the highest version in a range, in their order. There are several if they differ
// only in a v or in build metadata. An empty range takes any version that is no pre-release.
func highest[T any](items []T, versionRange string, versionOf func(T) string) ([]T, error) {
	versionRange = cmp.Or(versionRange, "*")
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return nil, network.Errorf(network.Invalid, "%q is neither a version nor a range", versionRange)
	}
	var best []T
	var top *semver.Version
	for _, item := range items {
		switch version := parseVersion(versionOf(item)); {
		case version == nil || !constraint.Check(version):
		case top == nil || version.GreaterThan(top):
			best, top = []T{item}, version
		case version.Equal(top):
			best = append(best, item)
		}
	}
	if top == nil {
		return nil, network.Errorf(network.NotFound, "no version matches %q", versionRange)
	}
	return best, nil
}

// IsExact reports whether Flux takes a chart's version as it is, and not as a range.
func IsExact(version string) bool { return parseVersion(version) != nil }
