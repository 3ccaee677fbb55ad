package schema

import (
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Catalog holds schemas beyond the embedded ones. The zero value is empty and
// ready to use. Once it is filled, it is safe for concurrent use.
type Catalog struct {
	kinds map[string][]entry
}

type entry struct {
	group, version string
	load           func() *Type
	isPartial      bool
}

func (c *Catalog) add(group, version, kind string, root *Type) {
	if c.kinds == nil {
		c.kinds = map[string][]entry{}
	}
	key := kindKey(kind)
	c.kinds[key] = append(c.kinds[key], entry{group, version, func() *Type { return root }, root.isPartial})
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
// then the catalogs, which may be nil; a later one overrides an earlier one,
// unless it has a $ref that was not followed.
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
			if d := distance(version, candidate.version); d < bestDistance || d == bestDistance && !candidate.isPartial {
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

// AddCRDs adds each CustomResourceDefinition of a YAML or JSON stream, also
// from inside a List. It passes over other objects, and fails if there is no
// definition at all.
func (c *Catalog) AddCRDs(data []byte) error {
	found := false
	for root, err := range yamledit.ParseAll(yamledit.Decode(data), yamledit.DefaultLimits()) {
		if err != nil {
			return err
		}
		for _, object := range kube.Objects(root) {
			if kube.TypeOf(object).IsCRD() {
				c.addCRD(object.Get("spec"))
				found = true
			}
		}
	}
	if !found {
		return fmt.Errorf("%w: there is no CustomResourceDefinition", ErrNoKind)
	}
	return nil
}

func (c *Catalog) addCRD(spec *yamledit.Node) {
	for _, version := range spec.Get("versions").Items() {
		if root := version.Get("schema", "openAPIV3Schema"); !root.IsNull() {
			c.add(textOf(spec, "group"), textOf(version, "name"), textOf(spec, "names", "kind"), objectType(root))
		}
	}
}

// textOf returns a copy, which does not keep the whole document alive.
func textOf(n *yamledit.Node, keys ...string) string { return strings.Clone(n.Get(keys...).Text()) }

// ErrNoKind is the error for input that does not say which kind it describes.
var ErrNoKind = errors.New("no kind is described")

const anyGroup = "*"

var (
	catalogName     = regexp.MustCompile(`^([a-z0-9]+)_(v\d\w*)\.json$`)
	kubeconformName = regexp.MustCompile(`^([a-z0-9]+)(?:-([a-z0-9.-]+))?-(v\d\w*)\.json$`)
)

// AddJSONSchema adds the JSON schema of one kind. The kind comes from the
// schema's x-kubernetes-group-version-kind, or else from the slash-separated
// file name, in either layout that kubeconform reads: GROUP/KIND_VERSION.json
// or KIND-GROUP-VERSION.json.
func (c *Catalog) AddJSONSchema(name string, data []byte) error {
	document, err := yamledit.Parse(yamledit.Source{Text: yamledit.Decode(data), Line: 1}, yamledit.DefaultLimits())
	if err != nil {
		return err
	}
	root := document.Root
	kinds := root.Get("x-kubernetes-group-version-kind").Items()
	for _, kind := range kinds {
		c.add(textOf(kind, "group"), textOf(kind, "version"), textOf(kind, "kind"), objectType(root))
	}
	if len(kinds) > 0 {
		return nil
	}

	folder, base := path.Base(path.Dir(name)), strings.ToLower(path.Base(name))
	if parts := catalogName.FindStringSubmatch(base); parts != nil {
		group := anyGroup
		if strings.Contains(strings.Trim(folder, "."), ".") {
			group = folder
		}
		c.add(group, parts[2], parts[1], objectType(root))
		return nil
	}
	if parts := kubeconformName.FindStringSubmatch(base); parts != nil {
		c.add(parts[2]+".", parts[3], parts[1], objectType(root))
		return nil
	}
	return fmt.Errorf("%w: name it GROUP/KIND_VERSION.json or KIND-GROUP-VERSION.json", ErrNoKind)
}
