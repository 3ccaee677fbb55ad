package proof

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// difference is a value that the two ways do not agree on. One that is missing is empty.
type difference struct {
	// object is as in a Place, and name is its name alone.
	object, name string
	// field leads to the value, and parent to what holds it. key is the last key on the way.
	field, parent, key string
	// unmirrored is what build gives without a mirror.
	built, rendered, unmirrored string
	isInSecret, isNeverPulled   bool
}

// generatorHash ends the name of a generated object. It differs, since render has the mirror's names in the hashed text.
var generatorHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// hashRemover takes the hashes off the names of the builds' generated objects, wherever those names stand.
func hashRemover(builds ...[]*yamledit.Node) *strings.Replacer {
	var pairs []string
	for _, object := range slices.Concat(builds...) {
		kind, name := kube.TypeOf(object), object.Get("metadata", "name").Text()
		if (kind.IsCore("ConfigMap") || kind.IsCore("Secret")) && generatorHash.MatchString(name) {
			pairs = append(pairs, name, generatorHash.ReplaceAllString(name, ""))
		}
	}
	return strings.NewReplacer(pairs...)
}

// selectorField matches the names by which a Flux Kustomization selects images in its own build.
var selectorField = regexp.MustCompile(`^spec\.images\[\d+\]\.name$`)

// compare returns the differences between the objects of two builds. unmirrored has an object for each of built.
func compare(built, rendered, unmirrored []*yamledit.Node) (differences []difference) {
	hashes := hashRemover(built, rendered, unmirrored)
	keyOf := func(object *yamledit.Node) string {
		return kube.TypeOf(object).Group() + " " + hashes.Replace(kube.Name(object))
	}
	unmatched := map[string][]*yamledit.Node{}
	for _, object := range rendered {
		unmatched[keyOf(object)] = append(unmatched[keyOf(object)], object)
	}
	for i, object := range built {
		key := keyOf(object)
		if len(unmatched[key]) == 0 {
			differences = append(differences, difference{object: kube.Name(object), built: kube.Name(object)})
			continue
		}
		c := comparison{object: object, hashes: hashes}
		c.values(object, unmatched[key][0], unmirrored[i], difference{})
		differences, unmatched[key] = append(differences, c.found...), unmatched[key][1:]
	}
	for _, object := range rendered {
		if slices.Contains(unmatched[keyOf(object)], object) {
			differences = append(differences, difference{object: kube.Name(object), rendered: kube.Name(object)})
		}
	}
	return differences
}

// comparison is that of one object.
type comparison struct {
	object *yamledit.Node
	hashes *strings.Replacer
	found  []difference
}

// values takes in at the place of the three nodes, any of which may be nil.
func (c *comparison) values(built, rendered, unmirrored *yamledit.Node, at difference) {
	switch {
	case built.Is(yamledit.Mapping) && rendered.Is(yamledit.Mapping):
		a, b, plain := entries(built), entries(rendered), entries(unmirrored)
		keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			c.values(a[key], b[key], plain[key], difference{field: strings.TrimPrefix(at.field+"."+key, "."), key: key})
		}
	case built.Is(yamledit.Sequence) && rendered.Is(yamledit.Sequence):
		for i := range max(len(built.Items()), len(rendered.Items())) {
			c.values(item(built, i), item(rendered, i), item(unmirrored, i), difference{field: at.field + "[" + strconv.Itoa(i) + "]", key: at.key})
		}
	case c.text(built) == c.text(rendered):
	case kube.TypeOf(c.object).IsFluxKustomization() && selectorField.MatchString(at.field):
		// It must follow images that are not in this build. That Kustomization's own trial shows whether it does.
	default:
		at.built, at.rendered, at.unmirrored = c.text(built), c.text(rendered), c.text(unmirrored)
		at.object, at.name = kube.Name(c.object), c.object.Get("metadata", "name").Text()
		at.isInSecret = kube.TypeOf(c.object).IsCore("Secret")
		if built != nil {
			holder := built.Parent()
			at.parent = holder.Path(c.object)
			at.isNeverPulled = cmp.Or(holder.Get("imagePullPolicy"), holder.Get("pullPolicy")).Text() == "Never"
		}
		c.found = append(c.found, at)
	}
}

func entries(n *yamledit.Node) map[string]*yamledit.Node {
	all := map[string]*yamledit.Node{}
	for key, value := range n.Entries() {
		all[key.Value] = value
	}
	return all
}

func item(n *yamledit.Node, i int) *yamledit.Node {
	if items := n.Items(); i < len(items) {
		return items[i]
	}
	return nil
}

// text passes over the type of a scalar, which mirroring does not change.
func (c *comparison) text(n *yamledit.Node) string {
	switch {
	case n.IsNull():
		return ""
	case n.Kind == yamledit.Scalar:
		return c.hashes.Replace(n.Value)
	default:
		return c.hashes.Replace(n.String())
	}
}
