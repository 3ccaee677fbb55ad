package schema

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Catalog holds schemas beyond the embedded ones. The zero value is empty and
// ready to use. Once it is filled, it is safe for concurrent use.
type Catalog struct {
	kinds map[string][]entry
}

type entry struct {
	group, version string
	load           func() *Type
}

func (c *Catalog) add(group, version, kind string, root *Type) {
	if c.kinds == nil {
		c.kinds = map[string][]entry{}
	}
	key := kindKey(kind)
	c.kinds[key] = append(c.kinds[key], entry{group, version, func() *Type { return root }})
}

// Include adds the schemas of another catalog, which may be nil. They override those that c has.
func (c *Catalog) Include(other *Catalog) {
	if other == nil {
		return
	}
	for kind, entries := range other.kinds {
		for _, e := range entries {
			c.add(e.group, e.version, kind, e.load())
		}
	}
}

// Lookup returns the type of an object. It searches the embedded schemas and
// then the catalogs, which may be nil; a later one overrides an earlier one.
//
// An unknown version of a known kind gets the nearest known version. An empty
// apiVersion, as in the target of a patch, matches any group. For an unknown
// kind, only apiVersion, kind and metadata have a type.
func Lookup(apiVersion, kind string, catalogs ...*Catalog) *Type {
	group, version := splitAPIVersion(apiVersion)
	best, bestDistance := anyObject, math.MaxInt
	search := func(kinds map[string][]entry) {
		for _, candidate := range kinds[kindKey(kind)] {
			if apiVersion != "" && !candidate.inGroup(group) {
				continue
			}
			if d := distance(version, candidate.version); d <= bestDistance {
				best, bestDistance = candidate.load, d
			}
		}
	}
	search(builtin().kinds)
	for _, catalog := range catalogs {
		if catalog != nil {
			search(catalog.kinds)
		}
	}
	return best()
}

// inGroup reports whether e describes a group. A schema file's name may give only the group's first
// label, ending in a dot, or anyGroup.
func (e entry) inGroup(group string) bool {
	if strings.HasSuffix(e.group, ".") {
		return strings.HasPrefix(group+".", e.group)
	}
	return e.group == group || e.group == anyGroup
}

// kindKey returns a kind in lower case, since schema files have lower-case names.
func kindKey(kind string) string { return strings.ToLower(kind) }

func splitAPIVersion(apiVersion string) (group, version string) {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}

var versionPattern = regexp.MustCompile(`^v(\d{1,3})(?:(alpha|beta)(\d{1,2}))?$`)

func distance(want, have string) int {
	if want == have {
		return 0
	}
	d := rank(want) - rank(have)
	return 1 + max(d, -d)
}

// rank puts versions on a line: v1alpha1, v1beta1, v1beta2, v1, v2alpha1. Any
// other text counts as v1.
func rank(version string) int {
	parts := versionPattern.FindStringSubmatch(version)
	if parts == nil {
		return rank("v1")
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[3])
	stability := map[string]int{"alpha": 0, "beta": 1, "": 2}[parts[2]]
	return major*1000 + stability*100 + minor
}
