package fetch

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/flux-transform/flux-transform/internal/output/registry/network"
)

// parseVersion reads a version as Flux does: three numbers, perhaps after a v. It returns nil for anything else.
func parseVersion(text string) *semver.Version {
	if strings.Count(text, ".") < 2 {
		return nil
	}
	version, _ := semver.NewVersion(text)
	return version
}

func isExactVersion(text string) bool { return parseVersion(text) != nil }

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
